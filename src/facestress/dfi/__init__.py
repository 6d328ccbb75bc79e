"""Deep Feature Interpolation (Upchurch et al., 2017)."""
