"""The figures that the two papers give in their text, by profile, model and iteration."""

from typing import NamedTuple


class Published(NamedTuple):
    auprc: float | None = None
    auc: float | None = None


PUBLISHED: dict[str | None, dict[tuple[str, int], Published]] = {
    "paper-creditcard": {
        ("autoencoder", 0): Published(0.3073, 0.7261),
        ("autoencoder", 1): Published(0.3738, 0.8169),
        ("autoencoder", 9): Published(0.4667),
        ("isolation-forest", 0): Published(0.3148),
        ("copod", 0): Published(0.445),
        ("one-class-gmm", 0): Published(0.4971, 0.9496),
        ("one-class-svm", 0): Published(auc=0.9084),
        ("ocan", 0): Published(0.3471),
        ("catboost", 0): Published(0.8567),
        ("random-forest", 0): Published(auc=0.9620),
        ("logistic-regression", 0): Published(0.7490, 0.9794),
    },
    "paper-partd": {
        ("autoencoder", 0): Published(0.0238),
        ("autoencoder", 2): Published(0.0736),
        ("autoencoder", 4): Published(0.1516),
        ("autoencoder", 9): Published(0.2598),
        ("isolation-forest", 0): Published(0.0176),
        ("copod", 0): Published(0.1176),
        ("one-class-gmm", 0): Published(0.1481, 0.7289),
        ("ocan", 0): Published(0.0015),
        ("catboost", 0): Published(0.8124, 0.9693),
        ("logistic-regression", 0): Published(0.2901),
    },
}
