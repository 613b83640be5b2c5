BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('v3.2.0.a');
CREATE TABLE studies (
	study_id INTEGER NOT NULL, 
	study_name VARCHAR(512) NOT NULL, 
	PRIMARY KEY (study_id)
);
INSERT INTO "studies" VALUES(1,'trials');
CREATE TABLE study_directions (
	study_direction_id INTEGER NOT NULL, 
	direction VARCHAR(8) NOT NULL, 
	study_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	PRIMARY KEY (study_direction_id), 
	UNIQUE (study_id, objective), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_directions" VALUES(1,'MAXIMIZE',1,0);
CREATE TABLE study_system_attributes (
	study_system_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_system_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_system_attributes" VALUES(1,1,'dashboard:1:note_str:0','"```\nPickAny 0\nFlip 0\n```"');
INSERT INTO "study_system_attributes" VALUES(2,1,'dashboard:1:note_ver','1');
INSERT INTO "study_system_attributes" VALUES(3,1,'dashboard:2:note_str:0','"```\nIfRand 35.5 5\n  PickOne 0\n  PickZero 1\n  Flip 0\n  Flip 1\n  Stp\nPickAny 0\nFlip 0\n```"');
INSERT INTO "study_system_attributes" VALUES(4,1,'dashboard:2:note_ver','1');
INSERT INTO "study_system_attributes" VALUES(5,1,'dashboard:3:note_str:0','"```\nSet 0 1.05\nBinomial 0 0 1\nScatter 0\n```"');
INSERT INTO "study_system_attributes" VALUES(6,1,'dashboard:3:note_ver','1');
CREATE TABLE study_user_attributes (
	study_user_attribute_id INTEGER NOT NULL, 
	study_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (study_user_attribute_id), 
	UNIQUE (study_id, "key"), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "study_user_attributes" VALUES(1,1,'format','1');
CREATE TABLE trial_heartbeats (
	trial_heartbeat_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	heartbeat DATETIME NOT NULL, 
	PRIMARY KEY (trial_heartbeat_id), 
	UNIQUE (trial_id), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_intermediate_values (
	trial_intermediate_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	step INTEGER NOT NULL, 
	intermediate_value FLOAT, 
	intermediate_value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_intermediate_value_id), 
	UNIQUE (trial_id, step), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_params (
	param_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	param_name VARCHAR(512), 
	param_value FLOAT, 
	distribution_json TEXT, 
	PRIMARY KEY (param_id), 
	UNIQUE (trial_id, param_name), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_params" VALUES(1,1,'operator',5.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["asymmetric", "fast-ga", "flip-or-swap", "log-normal", "normalised", "one-point", "power-law", "resampling", "shift", "standard", "two-rate"]}}');
INSERT INTO "trial_params" VALUES(2,1,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 200}}');
INSERT INTO "trial_params" VALUES(3,1,'acceptance',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(4,1,'start',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(5,1,'temperature',0.3,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.001, "high": 10.0, "log": true}}');
INSERT INTO "trial_params" VALUES(6,1,'cooling',0.1,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.005, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(7,2,'operator',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["asymmetric", "fast-ga", "flip-or-swap", "log-normal", "normalised", "one-point", "power-law", "resampling", "shift", "standard", "two-rate"]}}');
INSERT INTO "trial_params" VALUES(8,2,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 200}}');
INSERT INTO "trial_params" VALUES(9,2,'acceptance',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(10,2,'start',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(11,2,'flip-or-swap.swaps',35.5,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 2.0, "high": 100.0, "log": true}}');
INSERT INTO "trial_params" VALUES(12,3,'operator',7.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["asymmetric", "fast-ga", "flip-or-swap", "log-normal", "normalised", "one-point", "power-law", "resampling", "shift", "standard", "two-rate"]}}');
INSERT INTO "trial_params" VALUES(13,3,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 200}}');
INSERT INTO "trial_params" VALUES(14,3,'acceptance',2.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(15,3,'start',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(16,3,'resampling.rate',1.05,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.1, "high": 8.0, "log": true}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_system_attributes" VALUES(1,1,'fixed_params','{"operator": "one-point", "population": 1, "model": "steady-state", "selection": "tournament", "tournament_size": 2, "replacement": "worst", "crossover": "none", "crossover_rate": 0.9, "acceptance": "annealed", "temperature": 0.3, "cooling": 0.1, "start": "random"}');
INSERT INTO "trial_system_attributes" VALUES(2,2,'fixed_params','{"operator": "flip-or-swap", "population": 1, "model": "steady-state", "selection": "tournament", "tournament_size": 3, "replacement": "worst", "crossover": "none", "crossover_rate": 0.9, "acceptance": "not-worse", "temperature": 0.3, "cooling": 0.1, "start": "random", "flip-or-swap.swaps": 35.5}');
INSERT INTO "trial_system_attributes" VALUES(3,3,'fixed_params','{"operator": "resampling", "population": 1, "model": "steady-state", "selection": "tournament", "tournament_size": 2, "replacement": "worst", "crossover": "none", "crossover_rate": 0.9, "acceptance": "better", "temperature": 0.3, "cooling": 0.1, "start": "zeros", "resampling.rate": 1.05}');
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'listing','"PickAny 0\nFlip 0\n"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'runs','64');
INSERT INTO "trial_user_attributes" VALUES(3,1,'mean','99.125');
INSERT INTO "trial_user_attributes" VALUES(4,2,'listing','"IfRand 35.5 5\n  PickOne 0\n  PickZero 1\n  Flip 0\n  Flip 1\n  Stp\nPickAny 0\nFlip 0\n"');
INSERT INTO "trial_user_attributes" VALUES(5,2,'runs','64');
INSERT INTO "trial_user_attributes" VALUES(6,2,'mean','96.8125');
INSERT INTO "trial_user_attributes" VALUES(7,3,'listing','"Set 0 1.05\nBinomial 0 0 1\nScatter 0\n"');
INSERT INTO "trial_user_attributes" VALUES(8,3,'runs','64');
INSERT INTO "trial_user_attributes" VALUES(9,3,'mean','93.25');
CREATE TABLE trial_values (
	trial_value_id INTEGER NOT NULL, 
	trial_id INTEGER NOT NULL, 
	objective INTEGER NOT NULL, 
	value FLOAT, 
	value_type VARCHAR(7) NOT NULL, 
	PRIMARY KEY (trial_value_id), 
	UNIQUE (trial_id, objective), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_values" VALUES(1,1,0,1.053082267682,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,1.028516142263,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,0.990692193893,'FINITE');
CREATE TABLE trials (
	trial_id INTEGER NOT NULL, 
	number INTEGER, 
	study_id INTEGER, 
	state VARCHAR(8) NOT NULL, 
	datetime_start DATETIME, 
	datetime_complete DATETIME, 
	PRIMARY KEY (trial_id), 
	FOREIGN KEY(study_id) REFERENCES studies (study_id)
);
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-04 18:34:03.967359','2027-01-04 18:34:03.970323');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-04 18:34:03.999798','2027-01-04 18:34:04.002010');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-04 18:34:04.019669','2027-01-04 18:34:04.022061');
CREATE TABLE version_info (
	version_info_id INTEGER NOT NULL, 
	schema_version INTEGER, 
	library_version VARCHAR(256), 
	PRIMARY KEY (version_info_id), 
	CHECK (version_info_id=1)
);
INSERT INTO "version_info" VALUES(1,12,'5.1.0');
CREATE UNIQUE INDEX ix_studies_study_name ON studies (study_name);
CREATE INDEX ix_trials_study_id ON trials (study_id);
COMMIT;
