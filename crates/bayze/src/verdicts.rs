//! Reading the JSON that reviewers and judges reply with.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    Accept,
    Revise,
}

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Review {
    pub verdict: Verdict,
    pub reasons: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct Selection {
    /// The winner's place among the labels.
    pub place: usize,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unreadable {
    Unparseable,
    InvalidVerdict,
    InvalidReasons,
    InvalidWinner,
    InvalidReason,
}

pub fn review(reply: &str, needs_reasons: bool) -> Result<Review, Unreadable> {
    let mut object = object_in(reply)?;
    let verdict = match object["verdict"].as_str() {
        Some("accept") => Verdict::Accept,
        Some("revise") => Verdict::Revise,
        _ => return Err(Unreadable::InvalidVerdict),
    };
    if !needs_reasons {
        return Ok(Review { verdict, reasons: Vec::new() });
    }
    let reasons = serde_json::from_value::<Vec<String>>(object["reasons"].take()).ok();
    Ok(Review {
        verdict,
        reasons: reasons.filter(|reasons| !reasons.is_empty()).ok_or(Unreadable::InvalidReasons)?,
    })
}

pub fn selection(reply: &str, candidates: usize) -> Result<Selection, Unreadable> {
    let object = object_in(reply)?;
    let named = object["winner"].as_str().unwrap_or_default().trim().to_ascii_uppercase();
    let named = named.trim_start_matches("CANDIDATE").trim_start();
    let place = (0..candidates).find(|place| label(*place) == named).ok_or(Unreadable::InvalidWinner)?;
    let reason = object["reason"].as_str().filter(|reason| !reason.trim().is_empty());
    Ok(Selection { place, reason: reason.ok_or(Unreadable::InvalidReason)?.to_owned() })
}

/// `A` to `Z`, then `AA`.
pub fn label(place: usize) -> String {
    let earlier = if place < 26 { String::new() } else { label(place / 26 - 1) };
    format!("{earlier}{}", char::from(b'A' + (place % 26) as u8))
}

/// The whole reply, else its first fenced block, else its outer braces. The whole comes first because a
/// reason may itself quote a fenced block.
fn object_in(reply: &str) -> Result<Value, Unreadable> {
    fn braced(text: &str) -> Option<&str> {
        text.get(text.find('{')?..=text.rfind('}')?)
    }
    let fenced = reply.split_once("```").and_then(|(_, rest)| braced(rest.split_once("```")?.0));
    let mut readings = [Some(reply), fenced, braced(reply)].into_iter().flatten();
    readings
        .find_map(|json| serde_json::from_str(json).ok().filter(Value::is_object))
        .ok_or(Unreadable::Unparseable)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn each_fault_has_its_name() {
        for (reply, fault) in [
            ("I accept", Unreadable::Unparseable),
            ("} {", Unreadable::Unparseable),
            ("{'verdict': 'accept'}", Unreadable::Unparseable),
            (r#"{"verdict": "Accept", "reasons": ["x"]}"#, Unreadable::InvalidVerdict),
            (r#"{"verdict": "accept", "reasons": []}"#, Unreadable::InvalidReasons),
            (r#"{"verdict": "accept", "reasons": [1]}"#, Unreadable::InvalidReasons),
        ] {
            assert_eq!(review(reply, true), Err(fault), "{reply}");
        }
        assert_eq!(review(r#"{"verdict": "revise", "reasons": 1}"#, false).unwrap().reasons, [""; 0]);
        assert_eq!(selection(r#"{"winner": "C", "reason": "x"}"#, 2), Err(Unreadable::InvalidWinner));
        assert_eq!(selection(r#"{"winner": "A", "reason": " "}"#, 2), Err(Unreadable::InvalidReason));
        assert_eq!(selection(r#"{"winner": "Candidate ab", "reason": "x"}"#, 30).unwrap().place, 27);
    }

    proptest! {
        #![proptest_config(testkit::seeded(2000))]

        #[test]
        fn a_verdict_survives_any_reason_and_wrapping(
            reason in "(```|json|[{}\"\\\\\n中😀 a]){1,12}",
            prose in "[a-z中😀 .\n]{0,12}",
        ) {
            let reply = json!({"verdict": "revise", "reasons": [reason]}).to_string();
            prop_assert_eq!(review(&reply, true).unwrap().reasons, [reason.clone()]);
            let wrapped = review(&format!("{prose}```json\n{reply}\n```{prose}"), true);
            prop_assert_eq!(wrapped.map(|review| review.reasons), Ok(vec![reason]));
        }

        #[test]
        fn noise_is_never_a_verdict(noise in "(```|json|verdict|winner|[{}\\[\\]\":,\\\\\n中😀 ]){0,24}") {
            prop_assert!(review(&noise, false).is_err() && selection(&noise, 3).is_err());
        }
    }
}
