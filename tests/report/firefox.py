"""A stock Firefox, driven over its Marionette protocol. Playwright needs a patched build."""

import json
import socket
import subprocess
from contextlib import contextmanager

from tests.broker.app import eventually
from tests.needs import program

# Under Marionette, Firefox also turns off its updates, telemetry and other calls home.
_PREFERENCES = 'user_pref("marionette.port", 0); user_pref("layout.css.prefers-color-scheme.content-override", 0);'


class Firefox:
    """A message is its length, a colon, and JSON."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()
        self.send("NewSession")

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%b" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.innerText ?? ''")

    def _element(self, selector):
        (found,) = self.send("FindElement", using="css selector", value=selector).values()
        return found

    def click(self, selector):
        self.send("ElementClick", id=self._element(selector))

    def type(self, selector, text):
        self.send("ElementSendKeys", id=self._element(selector), text=text)


@contextmanager
def firefox(profile):
    """In its dark scheme."""
    profile.mkdir()
    (profile / "user.js").write_text(_PREFERENCES)
    command = [program("firefox-esr", "firefox"), "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            told = profile / "MarionetteActivePort"
            port = eventually(lambda: told.exists() and told.read_text(), "Firefox")
            with socket.create_connection(("127.0.0.1", int(port)), 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
