# onoma's defaults on Parakeet's word lattices alone, as if the posteriors had not been kept.
based_on: voa-parakeet.yaml

acoustics:
  use_posteriors: false
