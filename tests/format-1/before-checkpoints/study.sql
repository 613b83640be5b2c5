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
INSERT INTO "studies" VALUES(1,'generations');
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
INSERT INTO "trial_params" VALUES(1,1,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 1000000}}');
INSERT INTO "trial_params" VALUES(2,1,'acceptance',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(3,1,'temperature',0.0377,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(4,1,'cooling',0.092,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-12, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(5,1,'start',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(6,1,'penalty',1.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(7,2,'population',32.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 1000000}}');
INSERT INTO "trial_params" VALUES(8,2,'model',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["steady-state", "generational"]}}');
INSERT INTO "trial_params" VALUES(9,2,'selection',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["tournament", "proportional", "parsimony", "lexicase", "epsilon-lexicase", "downsampled-lexicase", "informed-lexicase", "fitness-sharing", "doc", "dof", "sfimx", "combined"]}}');
INSERT INTO "trial_params" VALUES(10,2,'crossover',0.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["none", "uniform", "one-point", "two-point"]}}');
INSERT INTO "trial_params" VALUES(11,2,'acceptance',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(12,2,'temperature',0.0112,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(13,2,'cooling',0.0815,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-12, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(14,2,'start',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(15,2,'penalty',51.0,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(16,3,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 1000000}}');
INSERT INTO "trial_params" VALUES(17,3,'acceptance',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(18,3,'temperature',0.0377,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(19,3,'cooling',0.092,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-12, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(20,3,'start',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(21,3,'penalty',1.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(22,4,'population',1.0,'{"name": "IntDistribution", "attributes": {"log": true, "step": 1, "low": 1, "high": 1000000}}');
INSERT INTO "trial_params" VALUES(23,4,'acceptance',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["not-worse", "annealed", "better", "always"]}}');
INSERT INTO "trial_params" VALUES(24,4,'temperature',0.0377,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
INSERT INTO "trial_params" VALUES(25,4,'cooling',0.092,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 1e-12, "high": 1.0, "log": true}}');
INSERT INTO "trial_params" VALUES(26,4,'start',1.0,'{"name": "CategoricalDistribution", "attributes": {"choices": ["zeros", "ones", "random"]}}');
INSERT INTO "trial_params" VALUES(27,4,'penalty',1.03,'{"name": "FloatDistribution", "attributes": {"step": null, "low": 0.0, "high": 1000000000000.0, "log": false}}');
CREATE TABLE trial_system_attributes (
	trial_system_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_system_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
CREATE TABLE trial_user_attributes (
	trial_user_attribute_id INTEGER NOT NULL, 
	trial_id INTEGER, 
	"key" VARCHAR(512), 
	value_json TEXT, 
	PRIMARY KEY (trial_user_attribute_id), 
	UNIQUE (trial_id, "key"), 
	FOREIGN KEY(trial_id) REFERENCES trials (trial_id)
);
INSERT INTO "trial_user_attributes" VALUES(1,1,'listing','"PickBest 0 1 margin 2.48\nFlip 0\nDec 1\nRpt 2 2\n  PickBest 0 1 margin 2.48\n  Flip 0\nRepair\n"');
INSERT INTO "trial_user_attributes" VALUES(2,1,'baseline_mean','10896.75');
INSERT INTO "trial_user_attributes" VALUES(3,2,'listing','"Set 0 0.855\nBinomial 0 0 1\nScatter 0\nRepair\n"');
INSERT INTO "trial_user_attributes" VALUES(4,2,'baseline_mean','10896.75');
INSERT INTO "trial_user_attributes" VALUES(5,3,'listing','"PickBest 0 1 margin 2.48\nFlip 0\nDec 1\nRpt 2 2\n  PickBest 0 1 margin 2.48\n  Flip 0\nRepair\n"');
INSERT INTO "trial_user_attributes" VALUES(6,3,'baseline_mean','10896.75');
INSERT INTO "trial_user_attributes" VALUES(7,4,'listing','"PickBest 0 1 margin 2.48\nFlip 0\nDec 1\nRpt 2 2\n  PickBest 0 1 margin 2.48\n  Flip 0\nRepair\n"');
INSERT INTO "trial_user_attributes" VALUES(8,4,'baseline_mean','10896.75');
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
INSERT INTO "trial_values" VALUES(1,1,0,10887.0,'FINITE');
INSERT INTO "trial_values" VALUES(2,2,0,10896.75,'FINITE');
INSERT INTO "trial_values" VALUES(3,3,0,10887.0,'FINITE');
INSERT INTO "trial_values" VALUES(4,4,0,10887.0,'FINITE');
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
INSERT INTO "trials" VALUES(1,0,1,'COMPLETE','2027-01-04 14:18:00.285552','2027-01-04 14:18:00.285552');
INSERT INTO "trials" VALUES(2,1,1,'COMPLETE','2027-01-04 14:18:00.623991','2027-01-04 14:18:00.623991');
INSERT INTO "trials" VALUES(3,2,1,'COMPLETE','2027-01-04 14:18:00.933991','2027-01-04 14:18:00.933991');
INSERT INTO "trials" VALUES(4,3,1,'COMPLETE','2027-01-04 14:18:01.185915','2027-01-04 14:18:01.185915');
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
