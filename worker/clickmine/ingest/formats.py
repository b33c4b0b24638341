"""Ready-made input settings for analytics tools' events."""

from typing import Any

ASSETS = r"(?i)^/.*\.(?:avif|css|eot|gif|ico|jpe?g|js|map|mjs|otf|png|svg|ttf|webp|woff2?)$"
_GA4_PARAMETER = "event_params[key={}].value.{}_value"


def _format(*noise: str, **settings: Any) -> dict[str, Any]:
    # These tools key their topics by visitor, if at all, which would give each visitor a window.
    return {"key": "=all", "paths_only": True, "drop": (ASSETS, f"^(?:{'|'.join(noise)})$"), **settings}


def _segment(session: str) -> dict[str, Any]:
    return _format(
        "identify",
        "group",
        "alias",
        session=session,
        item="event|type",
        page="properties.path|context.page.path|properties.url|context.page.url|name",
        page_events=("page", "screen"),
        time="timestamp|originalTimestamp",
    )


# The anonymous id comes first where it outlasts a login, so that logging in doesn't cut a session.
FORMATS: dict[str, dict[str, Any]] = {
    "segment": _segment("anonymousId|userId"),
    "rudderstack": _segment("anonymousId|userId+context.sessionId"),
    "snowplow": _format(
        "page_ping",
        session="domain_sessionid|domain_userid|user_id|network_userid",
        item="se_action|event_name|event",
        page="page_urlpath|page_url",
        page_events=("page_view",),
        time="derived_tstamp|collector_tstamp",
    ),
    "posthog": _format(
        r"\$(?:identify|set|create_alias|groupidentify|pageleave|feature_flag_called|web_vitals|snapshot)",
        session="properties.$session_id|distinct_id|properties.distinct_id",
        item="event",
        page="properties.$pathname|properties.$current_url|properties.$screen_name",
        page_events=("$pageview", "$screen"),
        time="timestamp",
    ),
    "ga4": _format(
        "user_engagement",
        "session_start",
        "first_visit",
        session="user_pseudo_id|user_id+" + _GA4_PARAMETER.format("ga_session_id", "int"),
        item="event_name",
        page="|".join(_GA4_PARAMETER.format(name, "string") for name in ("page_location", "firebase_screen")),
        page_events=("page_view", "screen_view"),
        time="event_timestamp",
    ),
}
