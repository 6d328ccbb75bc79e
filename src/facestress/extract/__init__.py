"""Turn faces into feature vectors. Each extractor is a module."""
