"""One visit as each analytics tool reports it, with the fields that its documentation names."""

from datetime import UTC, datetime

URL = "https://shop.example/{}?email=someone@shop.example#top"


def _iso(moment):
    return datetime.fromtimestamp(moment / 1000, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def segment(user, page, moment, event=None):
    own = {"type": "track", "event": event} if event else {"type": "page", "name": "A page"}
    context = {"page": {"path": f"/{page}", "url": URL.format(page)}, "library": {"name": "analytics.js"}}
    properties = {"price": 9} if event else context["page"]
    return own | {
        "anonymousId": user,
        "userId": None,
        "context": context,
        "properties": properties,
        "timestamp": _iso(moment),
    }


def rudderstack(user, page, moment, event=None):
    record = segment(user, page, moment, event)
    record["context"]["sessionId"] = 1_700_000_000_000
    return record | {"channel": "web", "originalTimestamp": record.pop("timestamp"), "timestamp": None}


def snowplow(user, page, moment, event=None):
    own = {"event": "struct", "event_name": "event", "se_action": event} if event else {"event": "page_view"}
    times = {"collector_tstamp": _iso(moment + 900), "derived_tstamp": _iso(moment)}
    return (
        {"event_name": "page_view", "domain_sessionid": user, "page_url": URL.format(page), "page_urlpath": f"/{page}"}
        | own
        | times
    )


def posthog(user, page, moment, event=None):
    properties = {"$session_id": user, "$current_url": URL.format(page), "$pathname": f"/{page}"}
    return {
        "event": event or "$pageview",
        "distinct_id": "someone",
        "properties": properties,
        "timestamp": _iso(moment),
    }


def ga4(user, page, moment, event=None):
    parameters = [
        {"key": "page_location", "value": {"string_value": URL.format(page), "int_value": None}},
        {"key": "ga_session_id", "value": {"string_value": None, "int_value": "1700000000"}},
    ]
    own = {"event_name": event or "page_view", "event_timestamp": str(moment * 1000), "items": []}
    return own | {"user_pseudo_id": user, "event_params": parameters}


VENDORS = {record.__name__: record for record in (segment, rudderstack, snowplow, posthog, ga4)}
