//! Headless Chromium, driven through the DevTools protocol on a pair of pipes.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::{TempDir, tempdir};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    /// Every message that was not a reply.
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    /// Loads a page, or says that the test is skipped if there is no Chromium on the path.
    pub fn open(page: &Path) -> Option<Browser> {
        if Command::new("chromium").arg("--version").output().is_err() {
            eprintln!("skipped: chromium is not installed");
            return None;
        }
        let profile = tempdir().unwrap();
        // The protocol wants descriptors 3 and 4, which a shell can set up and `Command` cannot.
        let mut child = Command::new("sh")
            .args([
                "-c",
                r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
                "sh",
            ])
            .args(FLAGS.split(' '))
            // Its sandbox cannot start for root or in a chroot, and the page is our own.
            .arg("--no-sandbox")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Browser {
            child,
            replies,
            session: None,
            events: Vec::new(),
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let attach = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        for method in [
            "Page.enable",
            "Runtime.enable",
            "Log.enable",
            "Network.enable",
        ] {
            browser.call(method, json!({}));
        }
        browser.call(
            "Page.navigate",
            json!({"url": format!("file://{}", page.display())}),
        );
        browser.wait_for("location.protocol == 'file:' && document.readyState == 'complete'");
        Some(browser)
    }

    /// Waits until an expression holds. While a page loads, there may be nothing to evaluate it in.
    #[track_caller]
    pub fn wait_for(&mut self, condition: &str) {
        let params = json!({"expression": condition, "returnByValue": true});
        let holds = |_: &u32| {
            std::thread::sleep(Duration::from_millis(10));
            self.request("Runtime.evaluate", params.clone())["result"]["result"]["value"] == true
        };
        assert!((0..6000).find(holds).is_some(), "never held: {condition}");
    }

    pub fn reload(&mut self) {
        self.run("window.isOld = true");
        self.call("Page.reload", json!({}));
        self.wait_for("!window.isOld && document.readyState == 'complete'");
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let metrics =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", metrics);
    }

    /// Presses `Tab`, `Shift+Tab`, `Enter` or `Paste`.
    pub fn press(&mut self, key: &str) {
        let mut event = match key {
            "Enter" => json!({"key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r"}),
            "Paste" => json!({"commands": ["paste"]}),
            _ => {
                json!({"key": "Tab", "windowsVirtualKeyCode": 9, "modifiers": if key == "Tab" { 0 } else { 8 }})
            }
        };
        for kind in ["keyDown", "keyUp"] {
            event["type"] = json!(kind);
            self.call("Input.dispatchKeyEvent", event.clone());
            event["commands"] = json!([]);
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut message = self.request(method, params);
        assert!(message["error"].is_null(), "{method}: {message}");
        message["result"].take()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": params});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.replies.read_until(0, &mut bytes).unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended during {method}");
            let message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                return message;
            }
            self.events.push(message);
        }
    }

    /// The value of a JavaScript expression in the page.
    pub fn run(&mut self, expression: &str) -> Value {
        let params = json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut result = self.call("Runtime.evaluate", params);
        assert!(
            result["exceptionDetails"].is_null(),
            "{expression}: {result}"
        );
        result["result"]["value"].take()
    }

    /// The text of each element that a selector finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})].map(it => it.textContent)");
        serde_json::from_value(self.run(&all)).unwrap()
    }

    /// Gives a filter a value, as its user would.
    pub fn filter(&mut self, id: &str, value: &str) {
        let control = format!("document.getElementById({id:?})");
        self.run(&format!("{control}.value = {value:?}; {control}.dispatchEvent(new Event('input', {{bubbles: true}}))"));
    }

    /// Opens the first line of a section.
    pub fn unfold(&mut self, id: &str) {
        let line = format!("document.querySelector('#{id} summary')");
        self.run(&format!("new Promise(done => {{ {line}.parentNode.addEventListener('toggle', () => done()); {line}.click() }})"));
    }

    /// Fails if the page wrote to the console, threw, or asked for anything but itself.
    pub fn assert_quiet(&self) {
        let is_noise = |event: &&Value| match event["method"].as_str().unwrap() {
            "Runtime.consoleAPICalled" | "Runtime.exceptionThrown" | "Log.entryAdded" => true,
            "Network.requestWillBeSent" => {
                let url = event["params"]["request"]["url"].as_str().unwrap();
                !url.contains("/index.html") && !url.starts_with("data:")
            }
            _ => false,
        };
        assert_eq!(self.events.iter().find(is_noise), None);
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed, which `wait` does first.
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}
