"""The formats that are known by sight. The first that fits a file is used."""

from harness.importers.logs.format import NEVER, NO_REPLY, Format

_ENVOY_START = r'^\[(?P<stamp>[^\]]+)\] "[A-Z][^"]*" (?P<status>[0-9]+) [^ ]+ '
_ENVOY_TIME = r"[0-9]+ [0-9]+ (?P<took>[0-9]+) "
_ENVOY_REQUEST = r'^\[[^\]]*\] "[A-Z]'  # The proxy's own messages and TCP streams are none.
COMMON = r'^[^\[]*\[(?P<stamp>[^\]]+)\] "(?:[^"\\]|\\.)*" (?P<status>[0-9]{3}) '
COMBINED = COMMON + r'[^ ]+ "(?:[^"\\]|\\.)*" "(?:[^"\\]|\\.)*"'
# The fields before the name vary with the version, and 2.0 has two more stamps in the middle.
_GATLING_TIMES = r"(?P<stamp>[0-9]+)\t{}(?P<ended>[0-9]+)\t(?P<status>OK|KO)"

LINES = [
    *(
        Format(
            kind,
            "start",
            "ms",
            [_ENVOY_START + details + _ENVOY_TIME],
            is_request=_ENVOY_REQUEST,
            failure=NO_REPLY,
        )
        for kind, details in (("Envoy", ""), ("Istio", r'(?:[^ "]+ )*(?:"[^"]*" )+'))
    ),
    # Its three timers are -1 after a time-out, so the time taken comes from its two stamps.
    Format(
        "ALB",
        "start",
        patterns=[
            r"^(?:https?|h2|grpcs|wss?) (?P<ended>[^ ]+) (?:[^ ]+ ){6}(?P<status>[0-9]+|-) ",
            r'" -?[0-9]* (?P<stamp>[0-9]{4}-[^ ]+) "',
        ],
        failure=NO_REPLY,
    ),
    Format(
        "HAProxy",
        "start",
        "ms",
        [
            r"\[(?P<stamp>[0-9]{2}/[^\]]+)\] [^ ]+ [^ ]+ (?:[-0-9]+/){4}\+?(?P<took>[0-9]+) "
            r"(?P<status>[-0-9]+) "
        ],
        is_request=r"\d/-?\d+/-?\d+/\+?-?\d|HTTP/",
        failure=NO_REPLY,
    ),
    Format(
        "ingress-nginx",
        "end",
        "s",
        [COMBINED + r" [0-9]+ (?P<took>[0-9]+\.[0-9]{3}) \["],
        is_request=r'\] "|HTTP/',
    ),
    *(
        Format(
            "Gatling",
            "start",
            patterns=[pattern],
            sign=sign,
            is_request=r"(?:^|\t)REQUEST\t|\t[0-9]{13}\t[0-9]{13}\t(?:OK|KO)",
            no_request=r"^GROUP\t|\tGROUP\t|\t-9223372036854775808\t",  # An unmatched message.
            has_other_records=True,
            failure="KO",
            stamp_unit="ms",
            names_are_raw=False,
            exact_clock=True,
        )
        for sign, pattern in (
            (NEVER, r"^REQUEST\t[^\t]*\t(?P<name>[^\t]*)\t" + _GATLING_TIMES.format("")),
            (
                r"(?:^|\t)(?:RUN|USER)\t",
                r"(?:^|\t)REQUEST\t(?:[^\t]*\t)*?(?P<name>[^\t]*)\t"
                + _GATLING_TIMES.format(r"(?:[0-9]{13}\t[0-9]{13}\t)?"),
            ),
        )
    ),
]

_VEGETA = {
    "stamp": "timestamp",
    "took": "latency",
    "status": "code",
    "method": "method",
    "name": "url",
}
VEGETA = Format("vegeta", "start", "ns", fields=_VEGETA, failure=NO_REPLY, exact_clock=True)
VEGETA_COLUMNS = ["timestamp", "code", "latency", "bytes_out", "bytes_in", "error", "body"]
VEGETA_COLUMNS += ["attack", "seq", "method", "url", "headers"]
HEY = Format(
    "hey",
    "start",
    "s",
    fields={"stamp": "offset", "took": "response-time", "status": "status-code"},
    stamp_unit="s",
    closed_loop="each of hey's workers waits for a reply before its next request",
)

# By a key that only this format has, beside those of its stamp and its time taken.
JSON = {
    "bytes_in": VEGETA,
    "response_code": Format(
        "Envoy", "start", "ms", fields={"stamp": "start_time", "took": "duration"}, failure=NO_REPLY
    ),
    "event.duration": Format("ECS", "end", "ns", fields={"took": "event.duration"}),
    "resp_headers": Format("Caddy", "end", "s", fields={"stamp": "ts", "took": "duration"}),
    "DownstreamStatus": Format(
        "Traefik", "start", "ns", fields={"stamp": "StartUTC", "took": "Duration"}
    ),
    "requested_url": Format("Logback access", "end", "ms", fields={"took": "elapsed_time"}),
}

# What the parts are usually called, in any table or JSON log, best first. Letter case and
# punctuation are dropped, and a unit may follow the name of a stamp or a time taken.
NGINX_TIME = "rt|request_?time|req_?time"
TOOK = "took|duration|latency|elapsed(?:_?time)?|time_?taken|(?:response|execution)_?time"
USUAL_NAMES = {
    "stamp": (
        "(?:start(?:ed)?|arriv(?:al|ed)|beg[ia]n)(?:time|at)?",
        "timestamp|time(?:iso8601|local)?|ts|at|date(?:time)?|msec",
        "(?:end(?:ed)?|finish(?:ed)?|completed)(?:time|at)?",
    ),
    "took": (NGINX_TIME, TOOK),
    "status": ("(?:http|downstream)?status(?:code)?|responsecode", "success"),
    "method": ("(?:request|http)?method",),
    "name": ("(?:request)?(?:uri|path)", "(?:request(?:ed)?)?url|request|endpoint|label"),
}
