"""Does the hierarchy help to predict an outcome? (Mumtaz & Giese, section 6.)"""

from ontokit.evaluation.outcome.experiment import evaluate_outcome

__all__ = ["evaluate_outcome"]
