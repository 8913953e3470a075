# This sets no config.yaml, so applying it again leaves yours as it is. The daemon knows it by its one key, README.
apiVersion: v1
kind: ConfigMap
metadata:
  name: hedgerow-config
data:
  README: |
    Put your config beside this note, under the key config.yaml. Its first line is `version: 1`, and
    docs/reference/config.md has every key. Until you add one, the built-in config is in force.
    Edits take effect at once, unless the config in force has stages. An invalid one is refused, and changes nothing.
    Try an edit first with: hedgerow check FILE
