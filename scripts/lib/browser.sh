# Finds the browsers for the tests. Set CHROMIUM, CHROMEDRIVER, FIREFOX, GECKODRIVER or WEBKITDRIVER
# to choose other programs.

# Prints the path of the first of these programs that exists.
first_program() {
  local program
  for program in "$@"; do
    command -v "$program" && return
  done
  return 1
}

# need_program SETTING DEBIAN_PACKAGE ADVICE NAME...: exports the program's path as SETTING.
need_program() {
  local setting=$1 package=$2 advice=$3 path
  shift 3
  if [[ -n ${!setting:-} ]]; then
    path=$(first_program "${!setting}") || fail "$setting is ${!setting}, which is not a program."
  else
    path=$(first_program "$@") ||
      { from_apt "$package" && path=$(first_program "$@"); } ||
      fail "$1 is needed. Set $setting to its path, or run: sudo apt-get install $package" \
        "(on macOS: $advice)"
  fi
  export "$setting=$path"
}

need_chromium() {
  need_program CHROMIUM chromium 'brew install --cask google-chrome' \
    chromium chromium-browser google-chrome \
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'
}

need_chromedriver() {
  need_chromium
  need_program CHROMEDRIVER chromium-driver 'brew install --cask chromedriver' chromedriver
  write_webdriver_json
}

need_geckodriver() {
  need_program FIREFOX firefox-esr 'brew install --cask firefox' \
    firefox-esr firefox /Applications/Firefox.app/Contents/MacOS/firefox
  # Debian has no package of it.
  [[ -n ${GECKODRIVER:-} ]] || need_cargo_tool geckodriver
  GECKODRIVER=$(first_program "${GECKODRIVER:-geckodriver}") ||
    fail "GECKODRIVER is set, but is not a program."
  write_webdriver_json
}

# WebKitGTK has no headless mode, so it gets a display of its own.
need_webkitdriver() {
  local advice='run this suite in a Debian container'
  need_program WEBKITDRIVER webkit2gtk-driver "$advice" WebKitWebDriver
  need_program XVFB_RUN xvfb "$advice" xvfb-run
  need_program XAUTH xauth "$advice" xauth
}

# wasm-pack reads this file. It is not committed, because it depends on the machine and user.
write_webdriver_json() {
  need_node 20
  node >webdriver.json <<'JS'
const args = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-quic',
  '--disable-sync',
  '--no-first-run',
];
// Chromium refuses to start as root with its sandbox on.
if (process.getuid() === 0) args.push('--no-sandbox');
const capabilities = {
  'goog:chromeOptions': { binary: process.env.CHROMIUM, args },
  'moz:firefoxOptions': { binary: process.env.FIREFOX },
};
console.log(JSON.stringify(capabilities));
JS
}
