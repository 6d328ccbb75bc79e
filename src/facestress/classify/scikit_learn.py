"""The classifiers that are scikit-learn's own, imported only when they are used."""

from typing import Annotated, Any

from annotated_types import Interval


def lda() -> Any:
    """Linear discriminant analysis. It needs two or more photos of each person."""
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    return LinearDiscriminantAnalysis()


def logistic(c: Annotated[float, Interval(gt=0)] = 1) -> Any:
    """One logistic regression for each person against all the others."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, add_dummy_feature

    # The intercept is the weight of a constant feature, so it is penalised as liblinear does.
    regression = LogisticRegression(alpha=1 / c, solver="newton-cg", fit_intercept=False, tol=1e-6)
    return make_pipeline(FunctionTransformer(add_dummy_feature), OneVsRestClassifier(regression))


def bayes() -> Any:
    """Gaussian naive Bayes."""
    from sklearn.naive_bayes import GaussianNB

    return GaussianNB()


def tree(seed: Annotated[int, Interval(ge=0, lt=2**32)] = 0) -> Any:
    """One fully grown decision tree."""
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier(random_state=seed)
