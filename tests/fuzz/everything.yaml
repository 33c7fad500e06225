# The fields of a request that uses most of the language. The fuzzer spoils it in a few places at a time.
parameters: {word: abc, numbers: "1,2"}
environment:
  parameters: {flag: "true"}
  parameter_defaults: {size: 2}
  parameter_merge_strategies: {default: overwrite, data: deep_merge}
  encrypted_param_names: [word]
  resource_registry:
    My::Thing: inner.yaml
    Old::*: OS::Heat::*
    resources: {first: {hooks: [pre-create], restricted_actions: replace}}
files:
  script: echo
  inner.yaml:
    AWSTemplateFormatVersion: "2010-09-09"
    Parameters: {Given: {Type: String, Default: a, AllowedValues: [a, abc], MinLength: 1, NoEcho: true}}
    Mappings: {Map: {a: {b: c}}}
    Conditions: {Same: {"Fn::Not": [{"Fn::Equals": [{Ref: Given}, b]}]}}
    Resources:
      It: {Type: OS::Heat::Value, Condition: Same, Properties: {value: {"Fn::FindInMap": [Map, a, b]}}}
    Outputs:
      Joined: {Value: {"Fn::Join": [",", {"Fn::Split": [",", {"Fn::Base64": {"Fn::Select": [0, [a]]}}]}]}}
      Chosen: {Value: {"Fn::If": [Same, {"Fn::GetAtt": [It, value]}, {"Fn::Replace": [{a: b}, a]}]}}
      Mapped: {Value: {"Fn::MemberListToMap": [K, V, [.member.0.K=a, .member.0.V=b]]}}
template:
  heat_template_version: "2021-04-16"
  description: Text
  parameter_groups: [{label: All, parameters: [word]}]
  parameters:
    word: {type: string, hidden: true, tags: [a], constraints: [{length: {min: 1}}, {allowed_pattern: "[a-z]+"}]}
    size: {type: number, immutable: true, constraints: [{range: {max: 9}}, {modulo: {step: 2, offset: 0}}]}
    numbers: {type: comma_delimited_list, constraints: [{allowed_values: ["1", "2"], description: Few}]}
    data: {type: json, default: {a: [1]}}
    flag: {type: boolean}
    range: {type: string, default: 192.0.2.0/24, constraints: [{custom_constraint: net_cidr}]}
    when: {type: string, default: "0 * * * *", constraints: [{custom_constraint: cron_expression}]}
  conditions:
    wanted: {and: [{get_param: flag}, {not: {equals: [1, 2]}}, {or: [false, {contains: [a, [a]]}]}]}
  resources:
    first:
      type: Old::Value
      condition: wanted
      metadata: {a: {get_file: script}}
      deletion_policy: Retain
      properties: {value: {if: [wanted, {get_param: [data, a, 0]}, 2]}, type: number}
    thing: {type: My::Thing, depends_on: [first], properties: {Given: {get_param: word}}}
    outside: {type: OS::Heat::None, external_id: abc}
    group:
      type: OS::Heat::ResourceGroup
      update_policy: {rolling_update: {max_batch_size: 1, pause_time: 1}}
      properties:
        count: {get_param: size}
        index_var: "%index%"
        removal_policies: [{resource_list: ["0"]}]
        resource_def: {type: OS::Heat::RandomString, properties: {length: 8, character_classes: [{class: digits, min: 1}]}}
    chain: {type: OS::Heat::ResourceChain, properties: {resources: [OS::Heat::None], resource_properties: {}}}
    scaled:
      type: OS::Heat::AutoScalingGroup
      properties: {min_size: 1, max_size: 2, resource: {type: OS::Heat::None}}
  outputs:
    replaced: {value: {str_replace: {template: a b, params: {a: {get_param: OS::stack_name}, b: [1]}}}, condition: wanted}
    strict: {value: {str_replace_vstrict: {template: a, params: {a: {get_resource: first}}}}}
    joined: {value: {list_join: [",", {str_split: [",", "a,b"]}, {list_concat_unique: [[a], [a]]}]}}
    picked: {value: {str_split: [",", "a,b", 1]}}
    repeated: {value: {repeat: {for_each: {"<n>": {get_param: numbers}}, template: {"<n>": [a]}, permutations: false}}}
    merged: {value: {map_replace: [{map_merge: [{a: b}, {c: d}]}, {keys: {a: e}, values: {d: f}}]}}
    filtered: {value: {filter: [[a], {list_concat: [[a], [b]]}]}}
    hashed: {value: {digest: [sha256, a]}}
    url: {value: {make_url: {scheme: http, host: example.invalid, port: 80, path: /a, query: {a: b}, username: a}}}
    queried: {value: {yaql: {expression: $.data.len(), data: [1]}}}
    attribute: {value: {get_attr: [thing, Joined, 0]}}
    facade: {value: {resource_facade: metadata}}
