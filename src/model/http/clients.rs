//! HTTP clients, each built when a call first needs it.

use std::collections::HashMap;

use parking_lot::Mutex;
use reqwest::Client;
use url::Url;

use crate::http::Route;

#[derive(Default)]
pub struct Clients(Mutex<HashMap<Route, Client>>);

impl Clients {
    pub fn for_url(&self, url: &Url) -> reqwest::Result<Client> {
        let route = Route::to(url);
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let client = route.client()?;
        clients.insert(route, client.clone());
        Ok(client)
    }
}
