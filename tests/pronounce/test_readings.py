import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.pronounce.readings import spoken_forms


def said(written, language="en"):
    return [" ".join(words) for words, _ in spoken_forms(written, language)]


@pytest.mark.parametrize(
    ("written", "likeliest"),
    [
        ("C++", "c plus plus"),
        ("C#", "c sharp"),
        ("#Paris", "paris"),
        (".NET", "dot net"),
        ("JD.com", "j d dot com"),
        ("J.K.Rowling", "j k rowling"),
        ("H&M", "h and m"),
        ("3M", "three m"),
        ("COVID-19", "covid nineteen"),
        ("Henry VIII", "henry the eighth"),
        ("Elizabeth I", "elizabeth the first"),
        ("World War II", "world war two"),
        ("St. Louis", "saint louis"),
        ("Wall St.", "wall street"),
        ("Dr. Mann", "doctor mann"),
        ("21st", "twenty first"),
        ("2021", "twenty twenty one"),
        ("007", "zero zero seven"),
        ("Web 2.5", "web two point five"),
        ("10,000 Maniacs", "ten thousand maniacs"),
        ("Washington DC", "washington d c"),
        ("Malcolm X", "malcolm x"),
        ("Pixel XL", "pixel x l"),
    ],
)
def test_the_likeliest_form(written, likeliest):
    assert said(written)[0] == likeliest


def test_other_forms_follow():
    assert said("Henry VIII")[1] == "henry eight"
    assert said("2021")[1] == "two thousand twenty one"
    assert said("Node.js") == ["node dot js", "node js"]
    assert "charles the fifth" in said("Charles V")


@pytest.mark.parametrize("written", ["Xi", "Li", "Jet Li", "Bank of America", "Qin", "Erdoğan"])
def test_a_plain_name_has_one_form(written):
    assert spoken_forms(written, "en") == [(tuple(written.lower().split()), 1.0)]


def test_an_initial_is_no_numeral():
    assert said("John V. Smith") == ["john v smith"]


@pytest.mark.parametrize(
    ("written", "language", "likeliest"),
    [
        ("Louis XIV", "fr", "louis quatorze"),
        ("Napoléon I", "fr", "napoléon premier"),
        ("1re", "fr", "première"),
        ("Canal+", "fr-CA", "canal plus"),
        ("Felipe VI", "es", "felipe sexto"),
        ("Benedicto XVI", "es", "benedicto dieciséis"),
        ("G21", "de", "g einundzwanzig"),
        ("G20", "xx", "g 20"),
    ],
)
def test_other_languages(written, language, likeliest):
    assert said(written, language)[0] == likeliest


@given(st.text("aeXIVSt019²٣ .,-'&#+é\u0301", max_size=14), st.sampled_from(["en", "fr", "xx"]))
def test_forms_are_a_ranked_distribution_over_plain_words(written, language):
    forms = spoken_forms(written, language)
    weights = [weight for _, weight in forms]
    assert weights == sorted(weights, reverse=True)
    assert not forms or sum(weights) == pytest.approx(1)
    assert len(dict(forms)) == len(forms)
    assert all(words and all(word and word == word.lower() for word in words) for words, _ in forms)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("SG&A", ["s g and a", "s g n a"]),
        ("AT&T", ["a t and t", "a t n t"]),
        ("Black&Decker", ["black and decker"]),
        ("Ben & Jerry", ["ben and jerry"]),
    ],
)
def test_an_ampersand_between_initials_is_also_heard_as_n(written, expected):
    assert [" ".join(words) for words, _ in spoken_forms(written)[:2]] == expected
