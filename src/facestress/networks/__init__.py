"""The PyTorch code of the pretrained networks."""
