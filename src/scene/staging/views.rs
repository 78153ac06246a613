//! A staged scene as each of its views shows it.

use std::sync::Arc;

use super::environment::LoadedEnvironment;
use super::{StagedScene, Vantage, ViewMaps, environment};
use crate::scene::Environment;
use crate::scene::error::{Context, Notice, Result, ensure, error};
use crate::scene::settings::EnvironmentSetting;
use crate::scene::views::View;

impl StagedScene {
    /// The scene of a frame: without views, this one. It shares all but its camera and its environment with this.
    pub fn for_frame(&self, frame: i64) -> Result<StagedScene> {
        let Some((views, seconds)) = &self.settings.views else { return Ok(self.clone()) };
        let place = || format!("{}: view {frame}", self.settings.origin);
        let view = views.get(frame).ok_or_else(|| error!("there are only {}", views.count())).at(place)?;
        let vantage = Vantage::of_view(&view, &self.settings, &*self.source, *seconds).at(place)?;
        Ok(StagedScene { vantage, view: Some(Arc::new(view)), ..self.clone() })
    }

    pub fn view_maps(&self) -> &ViewMaps {
        &self.view_maps
    }

    /// Decodes every map that a view has, which a run does only as it comes to each.
    pub fn check_view_maps(&self) -> Result<()> {
        self.view_maps.files().try_for_each(|file| self.view_maps.decode(file).map(drop))
    }

    /// The same for one frame's.
    pub fn check_view_map(&self, frame: i64) -> Result<()> {
        let view = self.settings.views.as_ref().and_then(|(views, _)| views.get(frame));
        view.iter().flat_map(View::map).try_for_each(|file| self.view_maps.decode(file).map(drop))
    }

    /// Tries each group's camera, since the last of a long list should not fail at the end of the night.
    pub(super) fn check_views(&self) -> Result<()> {
        let Some((views, _)) = &self.settings.views else { return Ok(()) };
        let mut number = 1;
        for group in views.groups() {
            let place = || format!("view {number}");
            Vantage::of_view(&group.draw(0), &self.settings, &*self.source, self.summary.start).at(place)?;
            let has_one = !group.environments.is_empty() || self.environment.is_some();
            ensure!(
                has_one || group.rotation == [0.0; 2],
                "{}: `rotation` turns an `environment` of the manifest's, and there is none; add one",
                place()
            );
            number += group.count;
        }
        Ok(())
    }

    /// In place of the source's own, with what reading it had to say.
    pub(super) fn given_environment(&self) -> Result<Option<(Environment, Vec<Notice>)>> {
        let Some(view) = &self.view else { return Ok(self.environment.clone().map(|it| (it, Vec::new()))) };
        let given = match &view.environment {
            None => self.environment.clone().map(|it| (it, Vec::new())),
            Some(EnvironmentSetting::Map { file, intensity, rotation }) => {
                let (map, notices) = self.view_maps.decode(file)?;
                Some((environment::adjusted(map, *intensity, *rotation), notices))
            }
            Some(other) => Some((LoadedEnvironment::read(other)?.environment, Vec::new())),
        };
        let (turn, up) = ((view.rotation % 360.0).to_radians(), self.summary.up);
        Ok(given.map(|(it, notices)| (Environment { rotation: it.rotation + turn, up, ..it }, notices)))
    }
}
