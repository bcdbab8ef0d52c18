//! Lining up a second store's turns with a thread's prompts. Both are in order, and have holes.

/// For each turn, its prompt: `None` if it has none, `Err` if several fit equally well.
pub type Alignment = Vec<Option<Result<usize, Ambiguous>>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ambiguous;

/// Pairs as many as it can without crossing, and of those pairings takes the best.
///
/// `fit` is `None` for a pair with different wording, and otherwise 0, 1 or 2. Where two turns fit
/// one prompt the earlier gets it, since a store that drops a repeated prompt keeps the first.
pub fn align(turns: usize, prompts: usize, fit: &dyn Fn(usize, usize) -> Option<u32>) -> Alignment {
    let pair_worth = 2 * turns.min(prompts) as u32 + 1;
    let cell = |turn: usize, prompt: usize| turn * (prompts + 1) + prompt;
    let mut best = vec![0; cell(turns, prompts) + 1];
    let paired = |best: &[u32], turn, prompt| {
        fit(turn, prompt).map(|fit| pair_worth + fit + best[cell(turn + 1, prompt + 1)])
    };
    for turn in (0..turns).rev() {
        for prompt in (0..prompts).rev() {
            let skipped = best[cell(turn + 1, prompt)].max(best[cell(turn, prompt + 1)]);
            best[cell(turn, prompt)] = skipped.max(paired(&best, turn, prompt).unwrap_or(0));
        }
    }

    let mut alignment = vec![None; turns];
    let mut next = 0;
    for (turn, slot) in alignment.iter_mut().enumerate() {
        let is_best = |prompt: &usize| paired(&best, turn, *prompt) == Some(best[cell(turn, next)]);
        if let Some(prompt) = (next..prompts).find(is_best) {
            *slot = Some(Ok(prompt));
            next = prompt + 1;
        }
    }

    // Each turn has the earliest prompt that it can. If it could as well have a later one, we
    // cannot tell.
    let mut end = prompts;
    for (turn, slot) in alignment.iter_mut().enumerate().rev() {
        let Some(Ok(prompt)) = *slot else { continue };
        end = (prompt..end).rfind(|later| fit(turn, *later) == fit(turn, prompt)).unwrap_or(prompt);
        if end != prompt {
            *slot = Some(Err(Ambiguous));
        }
    }
    alignment
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter for each prompt's wording. Shows `-` for no prompt and `?` for several.
    fn aligned(turns: &str, prompts: &str) -> String {
        let fit =
            |turn, prompt| (turns.as_bytes()[turn] == prompts.as_bytes()[prompt]).then_some(1);
        let show = |slot: Option<Result<usize, _>>| match slot {
            Some(Ok(prompt)) => prompt.to_string(),
            Some(Err(Ambiguous)) => "?".into(),
            None => "-".into(),
        };
        align(turns.len(), prompts.len(), &fit).into_iter().map(show).collect()
    }

    #[test]
    fn neighbours_tell_repeated_wording_apart() {
        assert_eq!(aligned("hahb", "ahb"), "-012");
        assert_eq!(aligned("ahb", "hahbh"), "123");
    }

    #[test]
    fn the_earlier_of_two_turns_gets_a_prompt_that_was_stored_once() {
        assert_eq!(aligned("ahhb", "ahb"), "01-2");
    }

    #[test]
    fn a_turn_that_fits_several_prompts_gets_none() {
        assert_eq!(aligned("ahhb", "ahhhb"), "0??4");
    }

    #[test]
    fn either_list_may_be_empty() {
        assert_eq!(aligned("ab", ""), "--");
        assert_eq!(aligned("", "ab"), "");
    }
}
