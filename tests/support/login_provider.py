"""An OpenID Connect provider on loopback, which vouches at once for whoever a test names."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

CLIENT = "refusal-lab"


class LoginProvider:
    def __init__(self, tenant):
        self.claims, self._nonce = {}, None
        self._key = RSAKey.generate_key(2048, {"kid": "test"})
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._http.server_port}/{tenant}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._http.shutdown()
        self._http.server_close()

    def secrets(self, dashboard_url):
        settings = {
            "redirect_uri": f"{dashboard_url}/oauth2callback",
            "cookie_secret": "a secret for this test, of enough length",
            "client_id": CLIENT,
            "client_secret": "unchecked",
            "server_metadata_url": f"{self.url}/metadata",
        }
        return "[auth]\n" + "".join(f'{name} = "{value}"\n' for name, value in settings.items())

    def _document(self, name):
        if name == "keys":
            return {"keys": [self._key.as_dict(private=False)]}
        if name == "token":
            now = int(time.time())
            claims = {"iss": self.url, "aud": CLIENT, "sub": "1", "iat": now, "exp": now + 600}
            claims |= {"nonce": self._nonce, **self.claims}
            token = jwt.encode({"alg": "RS256", "kid": "test"}, claims, self._key)
            return {"access_token": "unused", "token_type": "Bearer", "id_token": token}
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def _handler(self):
        provider = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address = urlsplit(self.path)
                name, asked = address.path.rpartition("/")[2], dict(parse_qsl(address.query))
                body = json.dumps(provider._document(name)).encode()
                self.send_response(302 if name == "authorize" else 200)
                if name == "authorize":
                    provider._nonce = asked["nonce"]
                    back = urlencode({"code": "code", "state": asked["state"]})
                    self.send_header("location", f"{asked['redirect_uri']}?{back}")
                self.send_header("content-type", "application/json")
                self.send_header("content-length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def do_POST(self):
                self.rfile.read(int(self.headers["content-length"]))
                self.do_GET()

            def log_message(self, *arguments):
                pass

        return Handler
