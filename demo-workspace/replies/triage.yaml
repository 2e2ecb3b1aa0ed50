dispatcher:
  - when: outage
    json: { team: platform, page_now: true }
  - json: { team: accounts, page_now: false }
