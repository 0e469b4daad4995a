site_name: rolebound
site_description: Agent worker roles as state machines with guarded transitions.
strict: true
exclude_docs: generated/
validation:
  anchors: warn
  omitted_files: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]

markdown_extensions:
  - toc: { permalink: true, toc_depth: 3 }
  - pymdownx.highlight
  - pymdownx.snippets: { check_paths: true }
  - pymdownx.superfences:
      custom_fences:
        - name: mermaid
          class: mermaid
          format: !!python/name:pymdownx.superfences.fence_code_format

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 2
            members_order: [__all__, source]
            separate_signature: true
            show_bases: false
            inherited_members: true
            show_if_no_docstring: true
            show_root_full_path: true
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_labels: false
            filters:
              - "!^_"
              # The engine's own parts of RunView, Role and Context.
              - "!^(apply|asked_in|definition|due|ending|intent|judged_version|last_move|last_refusal|owner|stalls|suspended_by|turn|upgrades)$"
              - "!^(built_in|check|declared|has|judge|label|needs|raises|slow|machine|outline|party|request_for|seals|seconds_running|triggers)$"

nav:
  - Overview: index.md
  - tutorial.md
  - setup.md
  - agents.md
  - runs.md
  - other-peoples-work.md
  - Tool policies:
      - tool-policies.md
      - conversations-in-hosts.md
      - audit.md
  - Roles:
      - assistant.md
      - roles/mission-worker.md
      - roles/builder.md
      - roles/spec-worker.md
      - proof.md
      - runners.md
      - own-roles.md
      - testing.md
  - Embedding:
      - hosts.md
      - coding-agents.md
      - cli.md
      - verify.md
      - orchestrators.md
      - temporal.md
  - Operating:
      - observing.md
      - storage.md
      - executors.md
      - workspaces.md
      - durability.md
      - trust.md
      - limits.md
      - performance.md
      - measurements.md
  - Reference:
      - reference.md
      - refusals.md
      - glossary.md
      - contributing.md
