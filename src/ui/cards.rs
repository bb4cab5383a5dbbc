//! What needs a person: fights with their cures, and blocked managers.

use maud::{Markup, html};

use super::address::Address;
use super::layout::{self, Palette};
use crate::proto::{Block, Fight, Remedy, ResourceFights};
use crate::show;

/// A fight's writers have the same colours in each view.
pub fn palette_of(fight: &Fight) -> Palette {
    Palette(fight.sides.iter().map(|side| side.writer.clone()).collect())
}

pub fn fight(place: &Address, fight: &Fight, palette: &Palette) -> Markup {
    html! {
        (place.field_link(&fight.path, show::path(&fight.path))) " " strong.state { (show::fight_state(fight)) }
        ul.sides { @for (side, value) in fight.sides.iter().zip(show::fight_values(fight)) { li {
            (palette.writer(&side.writer))
            @if side.value_json.is_empty() { " removes it" } @else if fight.path.is_empty() { " creates it" } @else { " sets " code { (value) } }
            @if side.return_count > 0 { ", and has set it back " (show::count(side.return_count as usize, "time")) }
            @if fight.kept_writers.contains(&side.writer) { ", but is now kept from it" }
        } } }
        @if fight.set_back_time.is_some() { div.aside { "last set back " (layout::time(fight.set_back_time.as_ref())) } }
    }
}

/// With `fight`, only for its writers.
pub fn cures(fights: &ResourceFights, fight: Option<&Fight>) -> Markup {
    let is_side =
        |remedy: &&Remedy| fight.is_none_or(|fight| fight.sides.iter().any(|side| side.writer == remedy.winner));
    html! { @for remedy in fights.remedies.iter().filter(is_side) { details.cure data-key={ "cure " (remedy.winner) } {
        summary { "If " (show::writer(&remedy.winner)) " should win" }
        @for fix in &remedy.source_fixes {
            @let (sentence, lines) = fix.split_once('\n').unwrap_or((fix, ""));
            p { (sentence) }
            @if !lines.is_empty() { pre { (lines) } }
        }
        @if let Some(command) = show::cure_command(fights.resource.as_ref(), remedy) {
            p { @if remedy.source_fixes.is_empty() { "Apply" } @else { "Or apply" } " an exception:" }
            pre.command { (command) }
        }
        @for note in &remedy.notes { p { (note) } }
    } } }
}

pub fn block(place: &Address, block: &Block) -> Markup {
    let end = show::block_end(block);
    html! {
        strong { (block.manager) } " is kept from "
        @if block.path.is_empty() { "the resource" } @else { (place.field_link(&block.path, &block.path)) }
        @if !end.is_empty() { " until " (end) }
        ", as " (block.cause)
        @if block.reason != 0 { " " span.tag { (show::reason_name(block.reason())) } }
    }
}
