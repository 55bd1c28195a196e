"""Real Chromium and Firefox with the extension loaded, each on a screen of its own."""

import shutil

from playwright.sync_api import sync_playwright
from selenium import webdriver

from tests.browser.screen import HEIGHT, WIDTH, Screen
from tests.browser.site import HOSTS
from wiremark.server import extension
from wiremark.server.browsers import write_host_manifest


class Chromium:
    """`context` is Playwright's."""

    def __init__(self, folder, site):
        self.screen = Screen()
        write_host_manifest(folder / "profile/NativeMessagingHosts", firefox=False)
        unpacked = extension.assemble(folder / "extension")
        rules = [f"MAP {host} 127.0.0.1:{site.port}" for host in HOSTS]
        self._playwright = sync_playwright().start()
        self.context = self._playwright.chromium.launch_persistent_context(
            folder / "profile",
            executable_path=shutil.which("chromium"),
            headless=False,
            no_viewport=True,
            env=self.screen.environment,
            args=[
                f"--disable-extensions-except={unpacked}",
                f"--load-extension={unpacked}",
                f"--host-resolver-rules={', '.join(rules)}, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                "--ignore-certificate-errors",
                "--disable-gpu",
                "--window-position=0,0",
                f"--window-size={WIDTH},{HEIGHT}",
            ],
        )
        self.context.set_default_timeout(60_000)
        self.page = self.context.pages[0]

    def close(self):
        self.context.close()
        self._playwright.stop()
        self.screen.close()


class Firefox:
    """`driver` is Selenium's."""

    def __init__(self, folder, site):
        self.screen = Screen()
        write_host_manifest(folder / ".mozilla/native-messaging-hosts", firefox=True)
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
        options.accept_insecure_certs = True
        options.set_preference("network.dns.localDomains", ",".join(HOSTS))
        options.set_preference("network.socket.forcePort", f"443={site.port}")
        options.set_preference("network.proxy.type", 0)
        options.set_preference("pdfjs.disabled", False)
        service = webdriver.FirefoxService(
            shutil.which("geckodriver"),
            service_args=["--allow-system-access"],
            env={**self.screen.environment, "HOME": str(folder)},
        )
        self.driver = webdriver.Firefox(options, service)
        self.driver.set_window_rect(0, 0, WIDTH, HEIGHT)
        self.driver.install_addon(extension.assemble(folder / "extension"), temporary=True)

    def close(self):
        self.driver.quit()
        self.screen.close()
