//! Rows from before the AI SDK 5, and rows that keep their words in `content`.
//!
//! Their own fields stay as they are, for a server that expects them back.

use crate::content::{Json, Object, contains};

/// Gives the row today's `parts`, with all that its other fields hold.
pub fn fill_parts(row: &mut Object) -> Result<(), &'static str> {
    let given = row.get("parts").filter(|parts| !parts.is_null());
    let has_older_fields =
        ["content", "toolInvocations", "experimental_attachments", "attachments"]
            .iter()
            .any(|name| row.get(name).is_some());
    let may_have_older_parts = given.is_some_and(|parts| {
        ["\"tool-invocation\"", "\"source\"", "\"mimeType\"", "\"details\""]
            .iter()
            .any(|word| contains(parts.text(), word))
    });
    let Some(given) = given.map_or(Some(Vec::new()), Json::array) else { return Ok(()) };
    if !has_older_fields && !may_have_older_parts {
        return Ok(());
    }
    let Some(given) = given.iter().map(Json::object).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let mut parts: Vec<Object> = given.into_iter().map(modern_part).collect();
    let is_text = |part: &Object| {
        part.string("type").as_deref() == Some("text")
            && part.get("text").is_none_or(|text| text.text() != "\"\"")
    };
    let (mut before, has_text) = (Vec::new(), parts.iter().any(is_text));
    if parts.is_empty() {
        before.extend(row.string("reasoning").map(|text| prose("reasoning", &text)));
    }
    before.extend(objects(row, "experimental_attachments").filter_map(attachment));
    before.extend(objects(row, "attachments").filter_map(attachment));
    before.extend(objects(row, "toolInvocations").map(call));
    let mut after = match row.get("content").filter(|_| !has_text) {
        Some(content) => content_parts(content, !parts.is_empty())?,
        None => Vec::new(),
    };
    let is_new = |new: &Object| {
        let is_same =
            |part: &Object, key| new.get(key).is_some_and(|value| part.get(key) == Some(value));
        !parts.iter().any(|part| is_same(part, "toolCallId") || is_same(part, "url"))
    };
    before.retain(is_new);
    after.retain(is_new);
    before.append(&mut parts);
    before.append(&mut after);
    row.set("parts", Json::of(&before));
    Ok(())
}

fn objects(row: &Object, name: &str) -> impl Iterator<Item = Object> {
    let items = row.get(name).and_then(Json::array).unwrap_or_default();
    items.into_iter().filter_map(|item| item.object())
}

fn prose(kind: &str, text: &str) -> Object {
    Object::default().with("type", kind).with("text", text)
}

/// Copies the fields that `source` has, each under its new name.
fn renamed(kind: &str, source: &Object, names: &[(&str, &str)]) -> Object {
    names.iter().fold(Object::default().with("type", kind), |part, (old, new)| {
        match source.get(old).filter(|value| !value.is_null()) {
            Some(value) => part.with(new, value.clone()),
            None => part,
        }
    })
}

/// Beside parts, only a string counts: anything else there is another copy of them.
fn content_parts(content: &Json, has_parts: bool) -> Result<Vec<Object>, &'static str> {
    match (content.string(), content.array()) {
        (Some(text), _) if text.is_empty() => Ok(Vec::new()),
        (Some(text), _) => Ok(vec![prose("text", &text)]),
        _ if has_parts || content.is_null() => Ok(Vec::new()),
        (_, Some(items)) => items.iter().map(content_item).collect(),
        _ => Err("its `content` is neither a string nor an array"),
    }
}

fn content_item(item: &Json) -> Result<Object, &'static str> {
    if let Some(text) = item.string() {
        return Ok(prose("text", &text));
    }
    let item = item.object().ok_or("an item of its `content` is not an object")?;
    let inner = |name: &str, field: &str| {
        item.string(name).or_else(|| item.get(name)?.object()?.string(field))
    };
    let image = |url: String| {
        let media_type = url.strip_prefix("data:").and_then(|rest| rest.split([';', ',']).next());
        let part = Object::default().with("type", "file").with("url", url.as_str());
        part.with("mediaType", media_type.unwrap_or("image/*"))
    };
    let known = match item.string("type").as_deref() {
        Some("text" | "input_text" | "output_text") | None => {
            inner("text", "value").map(|text| prose("text", &text))
        }
        Some("thinking") => item.string("thinking").map(|text| prose("reasoning", &text)),
        Some("image_url" | "input_image") => inner("image_url", "url").map(image),
        Some("image") => item.string("image").map(image),
        Some("tool-call") => Some(call(item.clone())),
        _ => None,
    };
    Ok(known.unwrap_or_else(|| modern_part(item)))
}

fn modern_part(part: Object) -> Object {
    let inner = |name: &str| part.get(name).and_then(Json::object);
    let modern = match part.string("type").as_deref() {
        Some("tool-invocation") => inner("toolInvocation").map(call),
        Some("reasoning") if part.get("text").is_none() => {
            part.string("reasoning").map(|text| prose("reasoning", &text))
        }
        Some("source") => inner("source").map(|source| {
            renamed(
                "source-url",
                &source,
                &[("id", "sourceId"), ("url", "url"), ("title", "title")],
            )
        }),
        Some("file") if part.get("url").is_none() => {
            part.string("mimeType").zip(part.string("data")).map(|(media_type, data)| {
                let url = format!("data:{media_type};base64,{data}");
                renamed("file", &part, &[("mimeType", "mediaType")]).with("url", url.as_str())
            })
        }
        _ => None,
    };
    modern.unwrap_or(part)
}

fn attachment(file: Object) -> Option<Object> {
    let names = [("url", "url"), ("name", "filename"), ("contentType", "mediaType")];
    let part = file.string("url").map(|_| renamed("file", &file, &names))?;
    let media_type = part.string("mediaType").unwrap_or("application/octet-stream".to_owned());
    Some(part.with("mediaType", media_type.as_str()))
}

fn call(invocation: Object) -> Object {
    let kind = format!("tool-{}", invocation.string("toolName").unwrap_or_default());
    let names =
        [("toolCallId", "toolCallId"), ("args", "input"), ("input", "input"), ("result", "output")];
    let state = match invocation.string("state").as_deref() {
        Some("partial-call") => "input-streaming",
        _ if invocation.get("result").is_some() => "output-available",
        _ => "input-available",
    };
    renamed(&kind, &invocation, &names).with("state", state)
}
