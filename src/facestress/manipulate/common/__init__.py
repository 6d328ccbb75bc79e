"""The common corruptions of ImageNet-C (Hendrycks and Dietterich, 2019), for faces.

The suite common-v1 is frozen, so a change to what any of them gives needs a new version.
"""
