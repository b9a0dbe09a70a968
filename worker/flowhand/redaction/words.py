"""The words around a secret. All languages apply at once, since a message may mix them."""

# Regular expressions, in lower case.
PASSWORD = (
    "password|passwd|passphrase|passcode|passwort|kennwort|contraseña|contrasena|mot de passe|motdepasse|mdp"
    "|senha|парол[ьяеию]м?|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|패스워드"
)
KEY = (
    "token|secret|schlüssel|geheimnis|clave|clé|jeton|chave|segredo|токен|ключ|секрет"
    "|令牌|密钥|秘钥|密鑰|金鑰|權杖|トークン|キー|シークレット|토큰|키|시크릿"
)
PIN = (
    "türcode|zugangscode|zahlencode|geheimzahl|código de acceso|código de acesso|code d.accès|digicode"
    "|пин.?код|код доступа|验证码|驗證碼"
)
# What stands between the name and the value, as in "the password is x" and "set the password to x".
IS = "is|was|are|be|reads|ist|lautet|war|es|era|est|était|é|это|был|будет|такой"
BECOMES = "to|auf|zu|a|por|en|à|par|para|на"
IS_UNSPACED = "就是|是|为|為|改成|设成|設成|は|を|が|는|은|를|을|가|이"
# What may stand before the "is", as in "the password for the broker is x".
OF = "for|of|on|to|at|in|i|we|that|für|von|vom|des|zum|de|del|du|pour|para|do|da|от|для|к"
ADVERBS = "now|just|simply|still|currently|actually|jetzt|einfach|ahora|maintenant|agora|теперь"
AND = "and|but|or|so|und|aber|y|pero|et|mais|e|mas|и|но"
# What follows the value, as in "x is my password" and "use x as the password".
AS_THE = "is my|is the|is our|as the|as my|as|ist mein|ist das|als|es mi|como|est mon|comme|é minha|это мой"

# Words that hold a sentence together. No passphrase is taken to start with one.
LINKS = frozenset(
    """
    a an the my your our its it this that these there here what which where why how who when not no yes in on
    at of for to too so very also only just still now always never again already from with by via as like
    over below above inside outside somewhere elsewhere nowhere enough see use enter one some all being been
    is are was can could should would do does did has have will if and but or i you we they please thanks
    because since after before under about than then every each either part today yesterday anymore though
    nicht kein das der die ein eine mein zu da dort hier was wie wo im auf mit bei von für noch immer schon
    leider nur auch sehr aus nach seit bitte danke
    la el mi muy esta otra cuál de del en un una que por para con ya demasiado gracias
    le mon trop pas quoi où du des dans sur une pour avec déjà toujours bien très merci
    o minha muito qual da na em uma com não já
    """.split()  # noqa: SIM905
)
# What a schema or a manual has in the place of a value.
TYPES = frozenset(("string", "number", "boolean", "object", "str", "any", "required", "optional", "nil"))
# What people say about a password, as opposed to what it is.
REMARKS = (
    LINKS
    | TYPES
    | frozenset(
        """
    long short old new same different wrong right correct incorrect valid invalid empty blank null none
    undefined true false set unset ok okay fine good bad weak strong safe unsafe secure insecure gone lost
    known unknown hidden shown sent kept stolen broken forgotten given written taken clear plain plaintext
    cleartext text public private default mandatory necessary secret simple easy hard complex random unique
    fake real stale out off up down read put left case-sensitive hard-coded missing unexpected
    expected characters digits expired rejected accepted changed denied reset last
    falsch richtig korrekt inkorrekt leer weg kurz lang alt neu sicher unsicher schwach stark
    abgelaufen vergessen bekannt unbekannt verloren geheim
    incorrecta correcta errónea mala buena débil fuerte larga corta nueva vieja vacía nula segura insegura
    obligatoria necesaria secreta pública igual diferente
    faux bon mauvais vide faible fort court nouveau ancien perdu inconnu connu invalide valide obligatoire
    nécessaire requis sûr différent
    incorreta correta fraca forte longa curta nova antiga vazia obrigatória necessária
    """.split()  # noqa: SIM905
    )
)
# Endings of participles, adjectives and adverbs.
REMARK_ENDINGS = (
    *("ed", "ing", "ly", "ble", "ive", "al", "ous", "ent", "ant", "less", "ful", "ic", "ary", "ory"),
    *("ig", "lich", "bar", "iert", "ert", "elt", "tzt", "ckt", "rrt"),
    *("ada", "ado", "ida", "ido", "vel", "é", "ée"),
)
# Names from this field that look like passwords, or that people use as one.
TERMS = (
    "oauth[ -]?2?(?:\\.0)?|base-?64|sha-?\\d+|md5|utf-?\\d+|[hre]s\\d{3}|aes-?\\d*|rsa-?\\d*|ed25519|x\\.?509"
    "|wpa\\d?(?:-psk)?|argon2\\w*|pbkdf2|bcrypt|jwt|json|bearer|basic|digest|mqtts?|https?|tls|ssl|api|url"
    "|node-?red|home-?assistant|zigbee2mqtt|mosquitto|influxdb\\d?|esp\\d+|javascript|github|openai|lm-studio"
    "|not-needed|not-required|n/a|\\d+-?(?:bits?|bytes?|chars?|characters?|digits?|hours?|days?|min|[smhd])"
)
