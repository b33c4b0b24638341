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
IDENTIFY_EVENTS = ("identify", "$identify")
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
_SNOWPLOW_AGENT = "contexts_nl_basjes_yauaa_context_1[0]"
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


def _segment(session: str, user: str) -> dict[str, Any]:
    return _format(
        "identify",
        "group",
        "alias",
        session=session,
        user=user,
        segments=(
            "os=context.os.name|context.userAgentData.platform",
            "mobile=context.userAgentData.mobile",
            "locale=context.locale",
            "source=context.campaign.source",
            "campaign=context.campaign.name",
        ),
        item="event|type",
        page="properties.path|context.page.path|properties.url|context.page.url|name",
        page_events=("page", "screen"),
        time="timestamp|originalTimestamp",
    )


# The anonymous id comes first where it outlasts a login, so that logging in doesn't cut a session.
FORMATS: dict[str, dict[str, Any]] = {
    "segment": _segment("anonymousId|userId", "userId"),
    "rudderstack": _segment("anonymousId|userId+context.sessionId", "userId|anonymousId"),
    "snowplow": _format(
        "page_ping",
        "screen_end",
        session=f"domain_sessionid|{_SNOWPLOW_SESSION}.sessionId|{_SNOWPLOW_SESSION}.session_id|"
        "domain_userid|user_id|network_userid",
        user="user_id|domain_userid",
        segments=(
            f"device={_SNOWPLOW_AGENT}.deviceClass|dvce_type",
            f"browser={_SNOWPLOW_AGENT}.agentName|br_family",
            "country=geo_country",
            "medium=mkt_medium|refr_medium",
            "campaign=mkt_campaign",
        ),
        item="se_action|event_name|event",
        page="|".join(["page_urlpath", "page_url", *_SNOWPLOW_SCREENS]),
        page_events=("page_view", "screen_view"),
        time="derived_tstamp|collector_tstamp",
    ),
    "posthog": _format(
        r"\$(?:identify|set|create_alias|groupidentify|pageleave|feature_flag_called|web_vitals|snapshot)",
        session="properties.$session_id|distinct_id|properties.distinct_id",
        user="distinct_id",
        segments=(
            "device=properties.$device_type",
            "browser=properties.$browser",
            "country=properties.$geoip_country_code",
            "source=properties.utm_source",
            "campaign=properties.utm_campaign",
        ),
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
        user="user_id|user_pseudo_id",
        segments=(
            "device=device.category",
            "browser=device.web_info.browser",
            "country=geo.country",
            "medium=traffic_source.medium",
            "source=traffic_source.source",
        ),
        skip_without_id=True,
        item="event_name",
        page=_ga4_parameters("string", "page_location", "firebase_screen", "firebase_screen_class")
        + "|page_path|screen_name",
        page_events=("page_view", "screen_view"),
        time="event_timestamp",
        order="batch_page_id+batch_ordering_id+batch_event_index",
    ),
}
