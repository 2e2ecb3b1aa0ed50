//! The cases of the latest eval, and the selection among them.

use std::rc::Rc;
use std::sync::Arc;

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Position, Rect};
use tokio_util::sync::CancellationToken;

use crate::eval::CaseResult;
use crate::redact::Redactor;
use crate::tui::base::{ActionError, ActionResult, Screen, Scroll, Styled, inside};
use crate::tui::dialogs;
use crate::workspace::EvalSet;

/// The width of one case in the grid.
pub const CASE_WIDTH: u16 = 28;

pub struct EvalGrid {
    pub(super) set: Arc<EvalSet>,
    /// Each case's input, redacted.
    pub(super) inputs: Vec<String>,
    /// Each case's result, once it has ended.
    pub(super) results: Vec<Option<CaseResult>>,
    pub(super) selected: usize,
    pub(super) top_row: usize,
    /// Cancels the cases. It is there only while they run.
    pub cancel: Option<CancellationToken>,
    /// Whether a file has been saved since the cases started.
    pub is_outdated: bool,
    pub(super) report: Option<Rc<Styled>>,
    pub(super) scroll: Scroll,
}

impl EvalGrid {
    pub(super) fn new(set: Arc<EvalSet>, redactor: &Redactor, cancel: CancellationToken) -> Self {
        let inputs = set
            .cases
            .iter()
            .map(|case| redactor.text(&case.input).into_owned());
        Self {
            inputs: inputs.collect(),
            results: vec![None; set.cases.len()],
            set,
            selected: 0,
            top_row: 0,
            cancel: Some(cancel),
            is_outdated: false,
            report: None,
            scroll: Scroll::Home,
        }
    }

    pub fn is_running(&self) -> bool {
        self.cancel.is_some()
    }

    pub fn record(&mut self, result: CaseResult) {
        if let Some(case) = self
            .set
            .cases
            .iter()
            .position(|case| case.id == result.case)
        {
            self.results[case] = Some(result);
        }
    }

    pub fn finish(&mut self, report: Styled) {
        self.cancel = None;
        self.report = Some(Rc::new(report));
    }

    pub fn selected_run_id(&self) -> ActionResult<String> {
        let Some(Some(result)) = self.results.get(self.selected) else {
            return Err(ActionError::CaseNotEnded);
        };
        result.run_id.clone().ok_or(ActionError::CaseRefused)
    }

    pub fn step_case(&mut self, screen: &Screen, by: isize) {
        self.select(screen, self.selected.saturating_add_signed(by));
    }

    pub fn click(&mut self, screen: &Screen, at: Position) {
        let [cells, _] = self.areas(screen);
        if cells.contains(at) {
            let row = self.top_row + usize::from(at.y - cells.y);
            let column = usize::from((at.x - cells.x) / CASE_WIDTH);
            self.select(screen, row * case_columns(screen) + column);
        }
    }

    /// Where the cases go, and where the text below them does.
    pub(super) fn areas(&self, screen: &Screen) -> [Rect; 2] {
        let area = inside(dialogs::tall(screen));
        let rows = self.results.len().div_ceil(case_columns(screen));
        let height = rows.min(usize::from(area.height / 2)) as u16;
        area.layout(&Layout::vertical([Length(height), Fill(1)]).spacing(1))
    }

    fn select(&mut self, screen: &Screen, case: usize) {
        let [cells, _] = self.areas(screen);
        let visible_rows = usize::from(cells.height).max(1);
        self.selected = case.min(self.results.len().saturating_sub(1));
        let row = self.selected / case_columns(screen);
        self.top_row = self
            .top_row
            .clamp((row + 1).saturating_sub(visible_rows), row);
        self.scroll = Scroll::Home;
    }
}

pub fn case_columns(screen: &Screen) -> usize {
    usize::from(inside(dialogs::tall(screen)).width / CASE_WIDTH).max(1)
}
