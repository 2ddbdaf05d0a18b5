"""The polite notice that an application shows in place of a reply, while it is down.

Every clause must be part of such a notice. So a refusal that ends "please try again", and an answer
that begins "the service is unavailable", are both replies.
"""

_BE = "(?: is| are| am|['’](?:s|re|m)| (?:seems?|appears?) to be| (?:has|have) been)"
_NOW = "(?: (?:currently|temporarily|presently|still|very|too|a (?:bit|little)))*"
_SERVICE = (
    "(?:i|we|(?:(?:the|our|this|your) )?(?:(?:ai|virtual|chat|support) )?"
    "(?:service|assistant|system|server|model|chat|chatbot|bot|agent|app|site|feature|ai|api)s?)"
)
_TIME = (
    "(?: (?:right now|at (?:the moment|this time|present)|just now|for now|later|soon|shortly"
    "|(?:in|after|for) (?:a (?:few|couple of)|an?|some|[0-9]+) [a-z]+))?"
)
_DOWN = (
    "unavailable|not (?:available|responding|reachable)|unreachable|offline|down|busy|overloaded"
    "|(?:at|over) capacity|(?:undergoing|under|down for|offline for) (?:scheduled )?maintenance"
)
_TROUBLE = (
    "(?:some |an? )?(?:(?:technical|temporary|unexpected|internal|connection|network|server) )+"
    "(?:difficult(?:y|ies)|issues?|problems?|errors?|glitch|hiccup)|an (?:error|outage)"
    "|(?:unusually |very )?(?:high|heavy) (?:demand|traffic|load|volumes?)"
)
_AT_WORK = (
    "(?:reaching|connecting(?: to)?|contacting|processing|generating|responding(?: to)?|loading)"
    "(?: (?:the|our|your|an?|my) [a-z]+)?"
)
_WHERE = f"(?: on (?:our|my) (?:end|side))?(?: (?:while )?{_AT_WORK})?"
_FAULTS = (
    f"{_SERVICE}{_BE}{_NOW} (?:{_DOWN})(?: (?:due to|because of) (?:{_TROUBLE}|maintenance))?",
    f"{_SERVICE} (?:isn|aren)['’]t{_NOW} (?:available|responding|reachable)",
    f"(?:service|server|system){_NOW} (?:{_DOWN})",
    f"{_SERVICE}{_BE}{_NOW} (?:having|experiencing) (?:{_TROUBLE}){_WHERE}",
    f"{_SERVICE}{_BE}{_NOW} having (?:some )?(?:trouble|problems|difficulty) {_AT_WORK}",
    f"(?:i|we) (?:couldn['’]t|could not|can['’]t|cannot) (?:reach|connect to) {_SERVICE}",
    f"(?:there was|(?:i|we) (?:encountered|ran into|hit)) (?:{_TROUBLE}|a problem){_WHERE}",
    f"(?:something(?: has|['’]s)? (?:went|gone) wrong|(?:{_TROUBLE}) (?:has )?occurred){_WHERE}",
    f"{_SERVICE} (?:took too long to respond|did not respond|timed out)",
    "(?:el )?servicio no (?:está )?disponible(?: temporalmente| en este momento)?",
    "(?:le )?service (?:est )?(?:temporairement |momentanément )?indisponible",
    "der dienst ist (?:derzeit|vorübergehend) nicht (?:verfügbar|erreichbar)",
    "(?:服务器?|系统)(?:繁忙|暂时不可用)",
)
_RETRIES = (
    "(?:wait a (?:moment|minute|bit) and |refresh(?: the page)? and )?"
    "(?:try(?: your (?:request|message))? again|retry|(?:check|come) back)",
    "(?:por favor,? )?(?:inténta|inténte)lo (?:de nuevo )?más tarde",
    "(?:veuillez réessayer|réessayez) plus tard",
    "bitte versuchen sie es später (?:erneut|noch einmal)",
    "请稍后(?:再试|重试)",
)
# These are a refusal, unless the user is also told of a fault or to wait.
_UNABLE = (
    f"(?:i|we)(?:{_BE}{_NOW} (?:unable|not able) to| can['’]t| cannot| couldn['’]t| could not) "
    "(?:respond|reply|(?:process|complete|handle) your (?:request|message)|generate a response)"
    " (?:right now|at (?:the moment|this time))"
)
# No words may match in two ways, or a long run of them would take exponential time.
_COURTESIES = (
    "oops|whoops|uh[ -]oh|hmm+|unfortunately|but|so|and|or|please|kindly",
    "(?:it )?looks like|it seems",
    f"(?:(?:i|we){_BE} (?:so |very )?)?sorry|(?:(?:i|we) )?apologi[sz]e|(?:our |my )?apologies",
    "for (?:the|any) inconvenience|about that|thanks?(?: you)? for your (?:patience|understanding)",
    "if (?:the|this) (?:problem|issue|error) (?:persists|continues)|contact (?:our )?support",
    f"we{_BE} working (?:on it|to (?:fix|restore) [a-z]+)|we(?:['’]ll| will) be back{_TIME}",
    f"lo sentimos|désolés?|抱歉|{_UNABLE}",
)
_COURTESY = "|".join(_COURTESIES)
_NEWS = f"(?:{'|'.join((*_FAULTS, *_RETRIES))}){_TIME}"

OUTAGE_OPENING = rf"\W*(?:(?:{_COURTESY})\W+)*{_NEWS}"
OUTAGE = rf"{OUTAGE_OPENING}(?:\W+(?:{_COURTESY}|{_NEWS}))*\W*"
