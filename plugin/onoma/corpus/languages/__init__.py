from onoma_kws.languages import load_language as load_language
