"""Snowplow's enriched event as it goes to Kafka: 131 fields between tabs, with no header and no quoting."""

import re
from typing import Any

import msgspec

_FIELDS = """
app_id platform etl_tstamp collector_tstamp dvce_created_tstamp event event_id txn_id name_tracker v_tracker v_collector
v_etl user_id user_ipaddress user_fingerprint domain_userid domain_sessionidx network_userid geo_country geo_region
geo_city geo_zipcode geo_latitude geo_longitude geo_region_name ip_isp ip_organization ip_domain ip_netspeed page_url
page_title page_referrer page_urlscheme page_urlhost page_urlport page_urlpath page_urlquery page_urlfragment
refr_urlscheme refr_urlhost refr_urlport refr_urlpath refr_urlquery refr_urlfragment refr_medium refr_source refr_term
mkt_medium mkt_source mkt_term mkt_content mkt_campaign contexts se_category se_action se_label se_property se_value
unstruct_event tr_orderid tr_affiliation tr_total tr_tax tr_shipping tr_city tr_state tr_country ti_orderid ti_sku
ti_name ti_category ti_price ti_quantity pp_xoffset_min pp_xoffset_max pp_yoffset_min pp_yoffset_max useragent br_name
br_family br_version br_type br_renderengine br_lang br_features_pdf br_features_flash br_features_java
br_features_director br_features_quicktime br_features_realplayer br_features_windowsmedia br_features_gears
br_features_silverlight br_cookies br_colordepth br_viewwidth br_viewheight os_name os_family os_manufacturer
os_timezone dvce_type dvce_ismobile dvce_screenwidth dvce_screenheight doc_charset doc_width doc_height tr_currency
tr_total_base tr_tax_base tr_shipping_base ti_currency ti_price_base base_currency geo_timezone mkt_clickid mkt_network
etl_tags dvce_sent_tstamp refr_domain_userid refr_dvce_tstamp derived_contexts domain_sessionid derived_tstamp
event_vendor event_name event_format event_version event_fingerprint true_tstamp
""".split()  # noqa: SIM905
_LEAST_TABS = 120  # with so many it can be nothing else
_SCHEMA = re.compile(r"iglu:([^/]+)/([^/]+)/[^/]+/(\d+)")


class _Described(msgspec.Struct):
    schema: str
    data: Any


class _Contexts(msgspec.Struct):
    data: list[_Described]


class _Unstructured(msgspec.Struct):
    data: _Described


def is_enriched(text: str) -> bool:
    return not text.startswith(("{", "app_id\t")) and text.count("\t") >= _LEAST_TABS


def _column(prefix: str, described: _Described) -> str:
    """As Snowplow's loaders name it."""
    vendor, name, model = found.groups() if (found := _SCHEMA.match(described.schema)) else ("", "", "")
    return re.sub(r"[.-]", "_", f"{prefix}_{vendor}_{re.sub(r'([a-z0-9])([A-Z])', _snake, name)}_{model}").lower()


def _snake(letters: re.Match[str]) -> str:
    return "_".join(letters.groups())


def event_of(text: str) -> dict[str, Any]:
    """As in Snowplow's JSON form, where each kind of context is a field of its own. Raises ValueError."""
    if len(cells := text.rstrip("\r\n").split("\t")) != len(_FIELDS) or text.startswith('"'):
        raise ValueError(
            f"an enriched event of Snowplow's has {len(_FIELDS)} fields and no quoting; use it as it was written"
        )
    event: dict[str, Any] = {name: cell for name, cell in zip(_FIELDS, cells, strict=True) if cell}
    for cell in filter(None, (event.pop("contexts", None), event.pop("derived_contexts", None))):
        for context in msgspec.json.decode(cell, type=_Contexts).data:
            event.setdefault(_column("contexts", context), []).append(context.data)
    if cell := event.pop("unstruct_event", None):
        own = msgspec.json.decode(cell, type=_Unstructured).data
        event[_column("unstruct_event", own)] = own.data
    return event
