//! Who may talk to the server. A web page must not be able to start runs or read them.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{AUTHORIZATION, HOST, HeaderName, ORIGIN};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;
use subtle::ConstantTimeEq;

use super::a2a::CARD_PATH;
use super::{Problem, Settings, TOKEN_VARIABLE};
use crate::session::Session;

#[derive(Debug, thiserror::Error)]
#[error(
    "the workspace declares `server.auth`: start the server with {TOKEN_VARIABLE} set, \
     which takes its place"
)]
struct SignInWithoutToken;

pub(super) struct Guard {
    names: Vec<String>,
    is_loopback: bool,
    token: Option<String>,
    session: Arc<Session>,
}

pub(super) async fn admit(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response, Problem> {
    guard.check(request.headers())?;
    // A card is how an A2A client learns that it needs a token.
    if !request.uri().path().ends_with(CARD_PATH) {
        guard.check_token(request.headers())?;
    }
    Ok(next.run(request).await)
}

/// A header's text. One that is not text is empty.
pub(super) fn header(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    Some(headers.get(name)?.to_str().unwrap_or_default())
}

impl Guard {
    pub fn new(
        session: Arc<Session>,
        settings: &Settings,
        is_loopback: bool,
    ) -> anyhow::Result<Self> {
        let token = settings
            .token
            .as_deref()
            .map(str::trim)
            .filter(|token| !token.is_empty());
        anyhow::ensure!(
            is_loopback || token.is_some(),
            "other machines can reach {}: set {TOKEN_VARIABLE} to the bearer token that \
             clients must send",
            settings.host
        );
        let names = [
            &["localhost".to_owned(), settings.host.clone()],
            settings.other_names.as_slice(),
        ]
        .concat();
        let guard = Self {
            names,
            is_loopback,
            token: token.map(str::to_owned),
            session,
        };
        guard.keeps_declared_sign_in()?;
        Ok(guard)
    }

    /// Refuses to serve openly a workspace that declares a sign-in. It is checked on every request,
    /// since a save can declare one while the server runs.
    fn keeps_declared_sign_in(&self) -> Result<(), SignInWithoutToken> {
        if self.token.is_none() && self.session.workspace().wants_sign_in {
            return Err(SignInWithoutToken);
        }
        Ok(())
    }

    pub fn needs_token(&self) -> bool {
        self.token.is_some()
    }

    fn check(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let host = header(headers, HOST).unwrap_or_default();
        if !host
            .parse::<Authority>()
            .is_ok_and(|authority| self.is_own(authority.host()))
        {
            let detail =
                format!("the Host `{host}` is not this server's; --allow-host adds a name");
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        let is_same = |origin: &str| {
            origin
                .split_once("://")
                .is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(host))
        };
        if !header(headers, ORIGIN).is_none_or(is_same) {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "a request from another Origin is refused",
            ));
        }
        self.keeps_declared_sign_in()
            .map_err(|reason| Problem::new(StatusCode::FORBIDDEN, reason.to_string()))
    }

    fn check_token(&self, headers: &HeaderMap) -> Result<(), Problem> {
        let Some(token) = &self.token else {
            return Ok(());
        };
        match header(headers, AUTHORIZATION).and_then(|value| value.split_once(' ')) {
            Some((scheme, given))
                if scheme.eq_ignore_ascii_case("bearer")
                    && given.trim().as_bytes().ct_eq(token.as_bytes()).into() =>
            {
                Ok(())
            }
            _ => Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                format!("send {TOKEN_VARIABLE} as a bearer token"),
            )),
        }
    }

    /// Whether `host` means this server. A stranger can point a name at it, but not an address.
    fn is_own(&self, host: &str) -> bool {
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        address.is_ok_and(|address| address.is_loopback() || !self.is_loopback)
            || self
                .names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(host))
    }
}
