"""Detectors behind one scikit-learn-style interface. Nothing here knows of Spark; see docs/models.md."""

from rxsift.models.registry import MODEL_NAMES, PAPER_MODELS, PROFILES, make_model
from rxsift.models.saving import load_model, save_model

__all__ = ["MODEL_NAMES", "PAPER_MODELS", "PROFILES", "load_model", "make_model", "save_model"]
