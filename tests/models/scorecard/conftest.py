import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def prescribers():
    """Made-up rows in Part D's columns. Psychiatrists write four times as many claims a head as dentists."""
    random, count = np.random.default_rng(0), 3000
    is_dentist = np.arange(count) % 2 == 0
    people = random.lognormal(5.5, 0.4, count).round()
    claims = (people * np.where(is_dentist, 2, 8) * random.lognormal(0, 0.2, count)).round()
    return pl.DataFrame(
        {
            "prscrbr_type": np.where(is_dentist, "Dentist", "Psychiatry"),
            "prscrbr_state_abrvtn": random.choice(["FL", "TX", "OH"], count),
            "tot_benes": people,
            "tot_clms": claims,
            "tot_drug_cst": claims * random.lognormal(4, 0.3, count),
            "brnd_tot_clms": (claims * random.beta(5, 15, count)).round(),
            "opioid_tot_clms": (claims * random.beta(2, 30, count)).round(),
        }
    )
