"""Which of OIG's exclusion codes count as fraud."""

FRAUD_CODES = ("1128a1", "1128a2", "1128a3", "1128b4", "1128b7", "1128c3gi", "1128c3gii")
FRAUD_OR_DRUG_CODES = (*FRAUD_CODES, "1128a4", "1128b1", "1128b3")
