"""The base of Session. pip's build adds _views.pyi, which gives type checkers a method for each view."""


class Views:
    """Empty at run time, when Session.__getattr__() makes the methods from the program's catalog."""
