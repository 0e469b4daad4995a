site_name: rolebound
site_description: Hold an AI agent to rules that are written in code.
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
              # The library's own parts of RunView, Role, Guard, Context and CheckedBrief.
              - "!^(apply|asked_in|calls|definition|due|ending|intent|judged_version|last_move|last_refusal|may_reply|next_request_id|owner|stalls|suspended_by|turn|upgrades)$"
              - "!^(all_commands|built_in|check|declared|follows|has|judge|label|needs|raises|ready_made|slow|machine|outline|party|request_for|seals|seconds_running|triggers)$"

nav:
  - Overview: index.md
  - Tutorials:
      - tutorials/coding-agent.md
      - tutorials/tool-policy.md
      - tutorials/worker.md
  - How to:
      - how-to/set-up.md
      - how-to/pull-requests.md
      - how-to/assignment.md
      - how-to/serve-a-policy.md
      - how-to/audit.md
      - how-to/frameworks.md
      - how-to/orchestrate.md
      - how-to/own-role.md
      - how-to/test-a-role.md
      - how-to/observe.md
      - how-to/deploy.md
  - Understanding it:
      - concepts.md
      - comparison.md
      - trust.md
  - Reference:
      - proof.md
      - runners.md
      - agents.md
      - tool-policies.md
      - runs.md
      - workspaces.md
      - cli.md
      - refusals.md
      - limits.md
      - reference.md
  - Built-in roles:
      - roles/assistant.md
      - roles/mission-worker.md
      - roles/builder.md
      - roles/spec-worker.md
  - Measurements:
      - measurements.md
      - performance.md
      - durability.md
