"""Find the Part D files in CMS's catalogue, in its older or its newer shape."""

import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from rxsift.errors import RxsiftError
from rxsift.sources.offers import Offer, Product, check_url
from rxsift.sources.web import Client, Setback

CATALOG_LIMIT_BYTES = 100_000_000
_PRODUCTS = {
    "medicare part d prescribers - by provider and drug": Product.BY_DRUG,
    "medicare part d prescribers - by provider": Product.BY_PROVIDER,
}


def read_catalog(client: Client, url: str) -> list[Offer]:
    def attempt() -> Any:
        with client.get(url) as response:
            text = b"".join(client.chunks(response, CATALOG_LIMIT_BYTES))
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            raise Setback("the answer is not a catalogue in JSON") from None

    return part_d_offers(client.persist(url, attempt), url)


def part_d_offers(catalog: Any, url: str) -> list[Offer]:
    """One file for each product and year: the last modified, where there are several."""
    dated = sorted(_dated_offers(catalog, url), key=lambda pair: (pair[0], pair[1].url))
    offers = {offer.key: offer for _, offer in dated}
    if not offers:
        raise RxsiftError(
            f"{url} lists no CSV file of Medicare Part D Prescribers: has the catalogue changed?"
        )
    return sorted(offers.values(), key=lambda offer: (offer.period, offer.key))


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _dated_offers(catalog: Any, url: str) -> Iterator[tuple[str, Offer]]:
    for entry in _objects(catalog.get("dataset") if isinstance(catalog, dict) else catalog):
        # One title is a prefix of the other, and the newer shape adds " : DATE" to both.
        product = _PRODUCTS.get(str(entry.get("title")).partition(":")[0].strip().lower())
        for file in _objects(entry.get("distribution")):
            if product and file.get("mediaType") == "text/csv" and file.get("downloadURL"):
                link = str(file["downloadURL"])
                if "//" in link or ":" in link.partition("/")[0]:
                    check_url(link)
                year = _year(file.get("temporal") or entry.get("temporal"), link)
                yield (
                    str(file.get("modified") or entry.get("modified")),
                    Offer(product, urljoin(url, link), year),
                )


def _year(temporal: Any, link: str) -> str:
    start = next((period.get("startDate") for period in _objects(temporal)), temporal)
    year = re.match(r"20[0-9][0-9]", str(start))
    if not year:
        raise RxsiftError(f"the catalogue gives no year for {link}")
    if (named := re.search(r"_DY(\d\d)_", link.upper())) and named[1] != year[0][2:]:
        raise RxsiftError(f"the catalogue lists {link} under {year[0]}, which its name contradicts")
    return year[0]
