"""Ready-made input settings for analytics tools' events."""

from typing import Any, NamedTuple

ASSETS = r"(?i)^/.*\.(?:avif|css|eot|gif|ico|jpe?g|js|map|mjs|otf|png|svg|ttf|webp|woff2?)$"


class Envelope(NamedTuple):
    places: tuple[str, ...]  # at which the event may lie in a record
    operation: str | None = None  # the mapping that says what happened to a database's row


ENVELOPES = {
    "connect": Envelope(("payload",)),
    "debezium": Envelope(("after", "payload.after"), "op|payload.op"),
    "debezium-flat": Envelope(("",), "__op|__deleted"),
}
NO_INSERTS = ("u", "d", "t", "m", "true")  # an update, a delete, a truncation and a message; "r" is a snapshot's row
POSTHOG_EVENT = "data"  # on PostHog's own topic, which has some of the event's fields beside it

# A format, and the fields that give it away.
SIGNS = (
    ("ga4", {"event_params", "event_name"}),
    ("ga4", {"user_pseudo_id", "event_name"}),
    ("snowplow", {"collector_tstamp", "event"}),
    ("posthog", {"distinct_id", "event"}),
    ("posthog", {"distinct_id", "data", "uuid"}),
    ("rudderstack", {"type", "anonymousId", "context.sessionId"}),
    ("rudderstack", {"type", "rudderId"}),
    ("segment", {"type", "anonymousId"}),
    ("segment", {"type", "userId", "messageId"}),
)
_SNOWPLOW_SESSION = "contexts_com_snowplowanalytics_snowplow_client_session_1[0]"
_SNOWPLOW_SCREENS = (
    "unstruct_event_com_snowplowanalytics_mobile_screen_view_1.name",
    "unstruct_event_com_snowplowanalytics_snowplow_screen_view_1.name",
    "contexts_com_snowplowanalytics_mobile_screen_1[0].name",
)


def _ga4_parameters(kind: str, *names: str) -> str:
    """As the nested export has them, or else as columns of a flat one."""
    return "|".join([*(f"event_params[key={name}].value.{kind}_value" for name in names), *names])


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
        "screen_end",
        session=f"domain_sessionid|{_SNOWPLOW_SESSION}.sessionId|{_SNOWPLOW_SESSION}.session_id|"
        "domain_userid|user_id|network_userid",
        item="se_action|event_name|event",
        page="|".join(["page_urlpath", "page_url", *_SNOWPLOW_SCREENS]),
        page_events=("page_view", "screen_view"),
        time="derived_tstamp|collector_tstamp",
    ),
    "posthog": _format(
        r"\$(?:identify|set|create_alias|groupidentify|pageleave|feature_flag_called|web_vitals|snapshot)",
        session="properties.$session_id|distinct_id|properties.distinct_id",
        item="event",
        page="properties.$pathname|properties.$current_url|properties.$screen_name|$pathname|$current_url",
        page_events=("$pageview", "$screen"),
        time="timestamp|now",
    ),
    "ga4": _format(
        "user_engagement",
        "session_start",
        "first_visit",
        session="user_pseudo_id|user_id+" + _ga4_parameters("int", "ga_session_id") + "|session_id",
        skip_without_id=True,
        item="event_name",
        page=_ga4_parameters("string", "page_location", "firebase_screen", "firebase_screen_class")
        + "|page_path|screen_name",
        page_events=("page_view", "screen_view"),
        time="event_timestamp",
        order="batch_page_id+batch_ordering_id+batch_event_index",
    ),
}
