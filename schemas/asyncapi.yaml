asyncapi: 3.0.0
info:
  title: clickmine
  version: "1"
  description: >-
    The topics of one app, from the worker's side. Read with isolation.level=read_committed; otherwise you will see
    records of aborted transactions. APP-shuffle and APP-state are internal.
defaultContentType: application/json
channels:
  clicks:
    address: "{input}"
    parameters:
      input: {description: A topic of the input setting. Other shapes of record can be mapped.}
    messages:
      click:
        payload: {$ref: click.schema.json}
        bindings: &keyed
          kafka:
            key: {type: string, description: "The mining key, in UTF-8. Input without a key has the key all."}
      session:
        payload: {$ref: session.schema.json}
        bindings: *keyed
  patterns:
    address: "{app}-patterns"
    description: >-
      Compacted with a lag of 24 hours, so a subscriber sees every snapshot and a newcomer each key's latest. A key's
      snapshots are in one partition, the one that Java's default partitioner picks, in order of window.total and
      window.until_ts. With max_age, a record without a value says that its key was dropped.
    parameters: &app
      app: {description: The app_id setting.}
    messages:
      snapshot:
        payload: {$ref: snapshot.schema.json}
        bindings: *keyed
  matches:
    address: "{app}-matches"
    description: >-
      Only with the matches setting, since it holds ids. One record for each closed session that has a watched pattern.
      Kept for 7 days.
    parameters: *app
    messages:
      match:
        payload: {$ref: match.schema.json}
        bindings: *keyed
  deadLetters:
    address: "{app}-dead-letters"
    description: Records that could not be read, with their own key, value and headers. Kept for 30 days.
    parameters: *app
    messages:
      deadLetter:
        contentType: application/octet-stream
        payload: {type: string, format: binary}
        headers:
          type: object
          required: [clickmine.cause, clickmine.error]
          properties:
            clickmine.cause: {type: string, enum: [undecodable, missing_field, bad_value, too_large, too_many_keys]}
            clickmine.error: {type: string, description: The cause in words.}
            clickmine.topic: {type: string, description: Where the record was. Not given for too_many_keys.}
            clickmine.partition: {type: string}
            clickmine.offset: {type: string}
            clickmine.timestamp: {type: string}
            clickmine.truncated: {type: string, description: "The value's size in bytes, if it had to be cut to fit."}
operations:
  readClicks:
    action: receive
    channel: {$ref: "#/channels/clicks"}
  publishSnapshots:
    action: send
    channel: {$ref: "#/channels/patterns"}
  publishMatches:
    action: send
    channel: {$ref: "#/channels/matches"}
  publishDeadLetters:
    action: send
    channel: {$ref: "#/channels/deadLetters"}
