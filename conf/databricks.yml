# A Databricks bundle of serverless jobs. From this folder:
#   databricks bundle deploy --var volume=/Volumes/CATALOG/SCHEMA/VOLUME
#   databricks bundle run embed --var volume=/Volumes/CATALOG/SCHEMA/VOLUME
bundle:
  name: owl2vec-spark

sync:
  paths: [..]

variables:
  volume:
    description: The volume that holds the ontology and receives the results
  ontology:
    description: The ontology's file
    default: ${var.volume}/go.obo
  table:
    description: The table that the refresh job keeps up to date
    default: main.default.go_embeddings

artifacts:
  wheel:
    type: whl
    path: ..
    build: python -m pip wheel --no-deps -w dist .
    # Serverless keeps an environment until a version in it changes, so each build gets its own.
    dynamic_version: true

resources:
  jobs:
    embed:
      name: owl2vec-spark embed
      environments: &environments
        - environment_key: default
          spec:
            environment_version: "4"
            # Without the spark extra: serverless brings its own pyspark.
            dependencies: [../dist/*.whl]
      tasks:
        - task_key: embed
          environment_key: default
          python_wheel_task:
            package_name: owl2vec_spark
            entry_point: owl2vec-spark
            parameters: [embed, -i, "${var.ontology}", -o, "${var.volume}/run"]

    evaluate:
      name: owl2vec-spark evaluate
      environments: *environments
      tasks:
        - task_key: evaluate
          environment_key: default
          python_wheel_task:
            package_name: owl2vec_spark
            entry_point: owl2vec-spark
            parameters:
              [evaluate, -i, "${var.ontology}", -o, "${var.volume}/evaluation", --task, subsumption]

    refresh:
      name: owl2vec-spark refresh
      schedule:
        quartz_cron_expression: 0 17 3 ? * MON
        timezone_id: UTC
      max_concurrent_runs: 1
      environments: *environments
      tasks:
        - task_key: refresh
          environment_key: default
          python_wheel_task:
            package_name: owl2vec_spark
            entry_point: owl2vec-spark
            parameters:
              - refresh
              - --input=${var.ontology}
              - --output=${var.volume}/store
              - --table=${var.table}
              - --keep=5

targets:
  # Development mode pauses the schedule.
  dev:
    mode: development
    default: true
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/prod
