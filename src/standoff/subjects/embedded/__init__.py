"""`embedded/flan-t5-base`: a small judge run in this process by CTranslate2, with no key."""
