//! Turns arbitrary bytes into input that is nearly right, which gets further than noise does.

use replykeep::content::Json;

const LITERALS: &str = r#"null true false 0 1 2 3 -1 -0 1.5 1e999 4294967295 4294967296
    9223372036854775807 -9223372036854775808 "" "\u0020" "é\n" "\ud83c" "\udf4b" "\\\"[{" [] {}"#;

const WORDS: &str = "0 a b k p r t id type text role parts state metadata replykeep rawInput \
    user assistant reasoning tool-x data-x step-start streaming complete interrupted stopped \
    failed withheld waiting looking writeDue writing confirmed resting onDevice released \
    untilWake untilRetry line aside hidden deleted own watched store prompt regenerate found \
    queued uncertain accepted parked e j continue deferred storing stored input-available \
    approval-requested approval-responded output-available";

/// Once its bytes run out, it always rolls 0.
pub struct Dice<'a>(pub &'a [u8]);

impl<'a> Dice<'a> {
    pub fn is_spent(&self) -> bool {
        self.0.is_empty()
    }

    pub fn roll(&mut self, sides: usize) -> usize {
        let bytes = self.bytes(if sides > 256 { 2 } else { 1 });
        bytes.iter().fold(0, |sum, byte| sum * 256 + usize::from(*byte)) % sides
    }

    pub fn one_in(&mut self, sides: usize) -> bool {
        self.roll(sides) == sides - 1
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }

    pub fn bytes(&mut self, most: usize) -> &'a [u8] {
        let taken;
        (taken, self.0) = self.0.split_at(most.min(self.0.len()));
        taken
    }

    fn one_of(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    pub fn json(&mut self, depth: usize) -> String {
        let kind = self.roll(if depth == 0 { 2 } else { 4 });
        let members = 0..if kind < 2 { 0 } else { self.roll(4) * self.pick(&[1, 1, 1, 12]) };
        let depth = if members.len() > 4 { 0 } else { depth.saturating_sub(1) };
        match kind {
            0 => self.one_of(LITERALS).to_owned(),
            1 => format!("\"{}\"", self.one_of(WORDS)),
            2 => format!("[{}]", members.map(|_| self.json(depth)).collect::<Vec<_>>().join(" ,")),
            _ => {
                let field = |_| format!("\"{}\": {}", self.one_of(WORDS), self.json(depth));
                format!("{{{}}}", members.map(field).collect::<Vec<_>>().join(",\t"))
            }
        }
    }

    /// One line of `samples`, varied.
    pub fn sample(&mut self, samples: &str) -> String {
        let sample = self.pick(&samples.trim().lines().collect::<Vec<_>>());
        self.vary(sample)
    }

    /// Often leaves `text` as it is, sometimes changes its values, and now and then damages it.
    pub fn vary(&mut self, text: &str) -> String {
        let Ok(mut json) = Json::new(text) else { return text.to_owned() };
        for _ in 0..self.pick(&[0, 0, 0, 1, 1, 3]) {
            json = self.change_one_value(&json);
        }
        let mut bytes = json.text().as_bytes().to_vec();
        if self.one_in(16) {
            self.damage(&mut bytes);
        }
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn damage(&mut self, bytes: &mut Vec<u8>) {
        let start = self.roll(bytes.len() + 1);
        let (end, added) = (bytes.len().min(start + self.roll(4)), self.roll(4));
        bytes.splice(start..end, self.bytes(added).iter().copied());
    }

    fn change_one_value(&mut self, json: &Json) -> Json {
        match (json.object(), json.array()) {
            _ if self.one_in(8) => {}
            (Some(mut object), _) if !object.is_empty() => {
                let (key, value) = self.pick(&object.iter().collect::<Vec<_>>()).clone();
                match self.roll(8) {
                    6 => _ = object.take(&key),
                    7 => object.set(self.one_of(WORDS), value),
                    _ => object.set(&key, self.change_one_value(&value)),
                }
                return object.into();
            }
            (_, Some(mut items)) if !items.is_empty() => {
                let index = self.roll(items.len());
                match self.roll(8) {
                    7 => items.push(items[index].clone()),
                    _ => items[index] = self.change_one_value(&items[index]),
                }
                return Json::of(&items);
            }
            _ => {}
        }
        let depth = self.pick(&[0, 0, 4]);
        Json::new(&self.json(depth)).unwrap()
    }
}
