BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0010');
CREATE TABLE api_keys (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	owner TEXT NOT NULL, 
	role TEXT NOT NULL, 
	name TEXT, 
	digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	withdrawn_at DOUBLE, 
	CONSTRAINT pk_api_keys PRIMARY KEY (number), 
	CONSTRAINT uq_api_keys_id UNIQUE (id), 
	CONSTRAINT uq_api_keys_digest UNIQUE (digest)
);
INSERT INTO "api_keys" VALUES(1,'key_68c11e0561bc4f1c8b96316954a49da4','studio','member',NULL,'0076c6469b46b53b0c15d18892dbae892a47abfbe3419b7493a586f84e958d3b',1.48421368698699021344e+09,NULL);
INSERT INTO "api_keys" VALUES(2,'key_f0fc5727af3145c1bad1b2e3a60d94ab','studio','member',NULL,'51e9ffe55e74da2ec2bc7ad01a4a83b17b1319c1ee9bdfce7fac47dd84e64710',1.48421368701700425148e+09,1.48421368703901171686e+09);
CREATE TABLE attempts (
	token TEXT NOT NULL, 
	job_id TEXT NOT NULL, 
	claimed_at DOUBLE NOT NULL, 
	CONSTRAINT pk_attempts PRIMARY KEY (token)
);
INSERT INTO "attempts" VALUES('2c3e0f2e-a3c1-4c0d-b878-d1196c892725','video_2d88d6c26b504556aa0dbee6ab6282f0',1.48421367278799271579e+09);
INSERT INTO "attempts" VALUES('cee4e106-cd76-42ae-b0cf-7f129921df47','video_2d88d6c26b504556aa0dbee6ab6282f0',1.4842136868159995079e+09);
INSERT INTO "attempts" VALUES('069edd0d-0b40-4c80-be4d-bebef81727fc','video_f21f1a7663cd4ee39d07ab8eac54c32f',1.4842136873879938126e+09);
INSERT INTO "attempts" VALUES('0500db51-bd03-43ba-b5f0-ee4493e827e8','video_5b84de37e4914760b43f66f724a627a3',1.4842136878719985485e+09);
INSERT INTO "attempts" VALUES('8354d425-bcc0-4f8c-a7ce-19c768c9af55','video_f21f1a7663cd4ee39d07ab8eac54c32f',1.4842136881399915218e+09);
INSERT INTO "attempts" VALUES('3b4b2bee-7d82-49f3-bf84-a884ffce2fce','video_e36c5e7d5e9244fbbbbade947358c4ab',1.48421368860001707083e+09);
INSERT INTO "attempts" VALUES('0de9d00f-ebe2-405c-baef-d0e22a96f2b0','video_5b84de37e4914760b43f66f724a627a3',1.48421368886599826814e+09);
INSERT INTO "attempts" VALUES('b4ccb1a6-fd31-4d0e-a45c-1ce50695210c','video_e36c5e7d5e9244fbbbbade947358c4ab',1.48421368935901522639e+09);
INSERT INTO "attempts" VALUES('77088ec7-2aa6-4283-aa8c-6ce1255aaff5','video_ecd271664c6942f4b5c6e6248427122c',1.4842136896070122719e+09);
INSERT INTO "attempts" VALUES('759183cd-d491-47f4-be7d-cecd7af3d1f5','video_92fbd8d006fb473f93e1cabdca5a39c0',1.48421369012501382826e+09);
INSERT INTO "attempts" VALUES('e219f595-61f3-4161-97ed-4ac4bd130af1','video_ecd271664c6942f4b5c6e6248427122c',1.48421369034999752044e+09);
INSERT INTO "attempts" VALUES('bc208c94-20b2-4cf0-9adc-238ffe259511','video_c78fba978ad74720ab35db85f1eb635c',1.48421369053100633619e+09);
INSERT INTO "attempts" VALUES('47bfd4df-f25f-46ca-a775-909467f75f8d','video_92fbd8d006fb473f93e1cabdca5a39c0',1.48421369064200973507e+09);
INSERT INTO "attempts" VALUES('a33e3e08-9f1d-4d63-95c3-46b0bc74de69','video_c78fba978ad74720ab35db85f1eb635c',1.48421369101400518414e+09);
INSERT INTO "attempts" VALUES('99950bbe-f359-4f6b-adec-53683cb02319','video_72f669f13cc547f08a7cf6d8f953c3dd',1.48421369136399316788e+09);
INSERT INTO "attempts" VALUES('78bd06d4-306c-4b33-95ff-fbb89390a405','video_72f669f13cc547f08a7cf6d8f953c3dd',1.48421369159601783749e+09);
INSERT INTO "attempts" VALUES('c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956','video_4debb6a0f5e34104b0b16b31993d8dd1',1.4842136916799843311e+09);
INSERT INTO "attempts" VALUES('11a8a0cf-9b1f-42f0-992a-3c58b2a655c0','video_4debb6a0f5e34104b0b16b31993d8dd1',1484213691.945);
INSERT INTO "attempts" VALUES('dc906605-3e63-4214-8182-7e40eae331cd','video_d853643bcabe42e19fd4da31cc01755f',1.48421369209700083728e+09);
INSERT INTO "attempts" VALUES('fc3258b0-e410-46b1-bb91-05d66d7b8a05','video_76b4be840d3d4c07818485544f2f2b04',1.48421369219999766354e+09);
INSERT INTO "attempts" VALUES('a284e575-8c87-41b6-97b2-bdea344d14d4','video_d853643bcabe42e19fd4da31cc01755f',1.4842136922269940376e+09);
INSERT INTO "attempts" VALUES('0993faf5-a2b8-463e-bcb0-78b12624e8cc','video_10a20a60477044ceb83b383a0131cfa5',1.48421369234801530843e+09);
INSERT INTO "attempts" VALUES('803b453d-4042-48fc-880b-40d494ecfad3','video_76b4be840d3d4c07818485544f2f2b04',1.48421369241198587412e+09);
INSERT INTO "attempts" VALUES('0c69f295-23a3-465d-bd2b-05efee15400a','video_ae8cd9abb24144d89c8f1b46104e9215',1.48421369256998157497e+09);
INSERT INTO "attempts" VALUES('7d0c82ea-9096-4500-af28-ba87dc6e8e57','video_ae8cd9abb24144d89c8f1b46104e9215',1.48421369270001506806e+09);
INSERT INTO "attempts" VALUES('870fe249-7902-4cd3-88c2-e6cd684dbc03','video_cc5aefda58ad4c8492fc0b9858b5facb',1.48421369287800645822e+09);
INSERT INTO "attempts" VALUES('ebe1f13d-3e8f-47c2-803d-19f4f346f75b','video_900c3ae49d754ac4b8867d4368567fdc',1.48421369340200281139e+09);
CREATE TABLE batches (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	name TEXT, 
	total INTEGER NOT NULL, 
	paused BOOLEAN NOT NULL, 
	cancelled BOOLEAN NOT NULL, 
	warnings JSON NOT NULL, 
	schedule_id TEXT, 
	idempotency_key TEXT, 
	request_digest TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, webhook_url TEXT, closed_at DOUBLE, storyboard BOOLEAN DEFAULT 0 NOT NULL, size TEXT, owner TEXT DEFAULT 'admin' NOT NULL, metadata JSON, 
	CONSTRAINT pk_batches PRIMARY KEY (number), 
	CONSTRAINT uq_batches_id UNIQUE (id), 
	CONSTRAINT uq_batches_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "batches" VALUES(1,'batch_6f7b176b62354f5481a9755a3c751b88',NULL,3,0,0,'["Model demo was trained for 64x64; 32x32 may look worse."]',NULL,NULL,'ad2cb3732d805cc43cacf9640ef87533dad02c93d50d67dab03b03751b3aa788',1.48421368719499564177e+09,NULL,1.48421369249599266046e+09,0,'32x32','studio',NULL);
INSERT INTO "batches" VALUES(2,'batch_354b68d01aa24ca091fcbb6419c7c30f',NULL,1,0,1,'["Model demo was trained for 64x64; 32x32 may look worse."]',NULL,NULL,'0b43c7e642e0be6c3d295ff388012d14dd48c9b83db15233e5f473e9832f6fc9',1.48421369254801416401e+09,NULL,1.48421369462698102001e+09,0,NULL,'admin',NULL);
INSERT INTO "batches" VALUES(3,'batch_a6e85bf397d54767a9a0367773df4f0b','paused',2,1,0,'["Model demo was trained for 64x64; 32x32 may look worse."]',NULL,NULL,'e6983ad2a4857a7a5cc05a5196470474074ef0c94beb8e4eccffec4739abbd01',1.48421369464500546454e+09,NULL,NULL,0,NULL,'admin',NULL);
CREATE TABLE discarded (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL
);
INSERT INTO "discarded" VALUES(34,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(35,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(36,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/checkpoint-000000-000002.safetensors');
INSERT INTO "discarded" VALUES(37,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/checkpoint-000000-000003.safetensors');
INSERT INTO "discarded" VALUES(38,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/dc906605-3e63-4214-8182-7e40eae331cd/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(39,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/dc906605-3e63-4214-8182-7e40eae331cd/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(40,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/fc3258b0-e410-46b1-bb91-05d66d7b8a05/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(41,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/fc3258b0-e410-46b1-bb91-05d66d7b8a05/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(42,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/video.mp4');
INSERT INTO "discarded" VALUES(43,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/11a8a0cf-9b1f-42f0-992a-3c58b2a655c0/video.mp4');
INSERT INTO "discarded" VALUES(44,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/a284e575-8c87-41b6-97b2-bdea344d14d4/video.mp4');
INSERT INTO "discarded" VALUES(45,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/0c69f295-23a3-465d-bd2b-05efee15400a/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(46,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/0c69f295-23a3-465d-bd2b-05efee15400a/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(47,'f4604d335324464c85cb1d3161d42caa/v1/video_cc5aefda58ad4c8492fc0b9858b5facb/870fe249-7902-4cd3-88c2-e6cd684dbc03/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(48,'f4604d335324464c85cb1d3161d42caa/v1/video_cc5aefda58ad4c8492fc0b9858b5facb/870fe249-7902-4cd3-88c2-e6cd684dbc03/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(49,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000000.safetensors');
INSERT INTO "discarded" VALUES(50,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000001.safetensors');
INSERT INTO "discarded" VALUES(51,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000002.safetensors');
INSERT INTO "discarded" VALUES(52,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000003.safetensors');
INSERT INTO "discarded" VALUES(53,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000004.safetensors');
INSERT INTO "discarded" VALUES(54,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000005.safetensors');
INSERT INTO "discarded" VALUES(55,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000006.safetensors');
INSERT INTO "discarded" VALUES(56,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000000-000007.safetensors');
CREATE TABLE displaced (
	number INTEGER NOT NULL, 
	job_id TEXT NOT NULL, 
	CONSTRAINT pk_displaced PRIMARY KEY (number), 
	CONSTRAINT fk_displaced_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "displaced" VALUES(1,'video_5b84de37e4914760b43f66f724a627a3');
INSERT INTO "displaced" VALUES(2,'video_92fbd8d006fb473f93e1cabdca5a39c0');
INSERT INTO "displaced" VALUES(3,'video_ecd271664c6942f4b5c6e6248427122c');
INSERT INTO "displaced" VALUES(4,'video_ae8cd9abb24144d89c8f1b46104e9215');
CREATE TABLE events (
	job_id TEXT NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	data JSON NOT NULL, number BIGINT, 
	CONSTRAINT pk_events PRIMARY KEY (job_id, seq), 
	CONSTRAINT fk_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',1,'video.queued',1.48421366825898885721e+09,'{}',1);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',2,'attempt.started',1.48421367282400131232e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',2);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',3,'model.loaded',1.48421368598100090032e+09,'{"model": "demo", "placement": "resident", "seconds": 2.4}',3);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',4,'segment.committed',1.48421368645301604265e+09,'{"index": 0}',4);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',5,'segment.committed',1.48421368674699974063e+09,'{"index": 1}',5);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',6,'assembly.started',1.48421368682400584221e+09,'{"worker": "control-a0298e-5232@old-host"}',6);
INSERT INTO "events" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0',7,'video.completed',1.48421368687699294086e+09,'{}',7);
INSERT INTO "events" VALUES('video_5b84de37e4914760b43f66f724a627a3',1,'video.queued',1.48421368719700717928e+09,'{}',8);
INSERT INTO "events" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0',1,'video.queued',1.48421368719700717928e+09,'{}',9);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',1,'video.queued',1.48421368719700717928e+09,'{}',10);
INSERT INTO "events" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab',1,'video.queued',1.48421368719700717928e+09,'{}',11);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',1,'video.queued',1.48421368719700717928e+09,'{}',12);
INSERT INTO "events" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f',1,'video.queued',1.48421368719700717928e+09,'{}',13);
INSERT INTO "events" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f',2,'attempt.started',1.48421368739998340603e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',14);
INSERT INTO "events" VALUES('video_5b84de37e4914760b43f66f724a627a3',2,'attempt.started',1.48421368790100669868e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',15);
INSERT INTO "events" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f',3,'segment.committed',1.48421368802098178861e+09,'{"index": 0}',16);
INSERT INTO "events" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f',4,'assembly.started',1.48421368814099740975e+09,'{"worker": "control-a0298e-5232@old-host"}',17);
INSERT INTO "events" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f',5,'video.completed',1.48421368840601301192e+09,'{}',18);
INSERT INTO "events" VALUES('video_5b84de37e4914760b43f66f724a627a3',3,'segment.committed',1.48421368848599648476e+09,'{"index": 0}',19);
INSERT INTO "events" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab',2,'attempt.started',1.48421368861498379704e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',20);
INSERT INTO "events" VALUES('video_5b84de37e4914760b43f66f724a627a3',4,'assembly.started',1.48421368888100528712e+09,'{"worker": "control-a0298e-5232@old-host"}',21);
INSERT INTO "events" VALUES('video_5b84de37e4914760b43f66f724a627a3',5,'video.completed',1.48421368906100845336e+09,'{}',22);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',2,'needs.met',1.48421368917301750188e+09,'{}',23);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',2,'needs.met',1.48421368921598649027e+09,'{}',24);
INSERT INTO "events" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab',3,'segment.committed',1.4842136892639846802e+09,'{"index": 0}',25);
INSERT INTO "events" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab',4,'assembly.started',1.48421368935998082162e+09,'{"worker": "control-a0298e-5232@old-host"}',26);
INSERT INTO "events" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab',5,'video.completed',1.48421368948800277707e+09,'{}',27);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',3,'attempt.started',1.48421368961799597738e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',28);
INSERT INTO "events" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0',2,'attempt.started',1.48421369012601971626e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',29);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',4,'segment.committed',1.48421369022298145295e+09,'{"index": 0}',30);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',5,'assembly.started',1.48421369035498642921e+09,'{"worker": "control-a0298e-5232@old-host"}',31);
INSERT INTO "events" VALUES('video_ecd271664c6942f4b5c6e6248427122c',6,'video.completed',1.48421369044301652904e+09,'{}',32);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',3,'attempt.started',1.48421369054098415372e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',33);
INSERT INTO "events" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0',3,'segment.committed',1.48421369061300158502e+09,'{"index": 0}',34);
INSERT INTO "events" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0',4,'assembly.started',1.48421369064901018143e+09,'{"worker": "control-a0298e-5232@old-host"}',35);
INSERT INTO "events" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0',5,'video.completed',1.48421369070099139209e+09,'{}',36);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',4,'segment.committed',1.48421369096701288217e+09,'{"index": 0}',37);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',5,'assembly.started',1484213691.02,'{"worker": "control-a0298e-5232@old-host"}',38);
INSERT INTO "events" VALUES('video_c78fba978ad74720ab35db85f1eb635c',6,'video.completed',1.48421369108401083941e+09,'{}',39);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',1,'video.queued',1.48421369131201219557e+09,'{}',40);
INSERT INTO "events" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd',1,'video.queued',1.48421369131201219557e+09,'{}',41);
INSERT INTO "events" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd',2,'attempt.started',1.48421369136801671985e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',42);
INSERT INTO "events" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd',3,'segment.committed',1.48421369154101896281e+09,'{"index": 0}',43);
INSERT INTO "events" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd',4,'assembly.started',1.48421369159899497027e+09,'{"worker": "control-a0298e-5232@old-host"}',44);
INSERT INTO "events" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd',5,'video.completed',1.48421369162200832364e+09,'{}',45);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',2,'needs.met',1.48421369164099836344e+09,'{}',46);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',3,'attempt.started',1.48421369168199586861e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',47);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',4,'segment.committed',1.48421369191800355913e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',5,'assembly.started',1.48421369194600582122e+09,'{"worker": "control-a0298e-5232@old-host"}',NULL);
INSERT INTO "events" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',6,'video.completed',1.48421369196600174905e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_76b4be840d3d4c07818485544f2f2b04',1,'video.queued',1.48421369206698679924e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_d853643bcabe42e19fd4da31cc01755f',1,'video.queued',1.48421369206698679924e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_10a20a60477044ceb83b383a0131cfa5',1,'video.queued',1.48421369207000446318e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_d853643bcabe42e19fd4da31cc01755f',2,'attempt.started',1.48421369209800672528e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_76b4be840d3d4c07818485544f2f2b04',2,'attempt.started',1.484213692203015089e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_d853643bcabe42e19fd4da31cc01755f',3,'segment.committed',1.48421369220699810986e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_d853643bcabe42e19fd4da31cc01755f',4,'assembly.started',1484213692.228,'{"worker": "control-a0298e-5232@old-host"}',NULL);
INSERT INTO "events" VALUES('video_d853643bcabe42e19fd4da31cc01755f',5,'video.completed',1.48421369230198860167e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_10a20a60477044ceb83b383a0131cfa5',2,'needs.met',1.48421369233699131009e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_10a20a60477044ceb83b383a0131cfa5',3,'attempt.started',1.48421369235199832915e+09,'{"worker": "control-a0298e-5232@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_76b4be840d3d4c07818485544f2f2b04',3,'segment.committed',1.48421369236901712416e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_76b4be840d3d4c07818485544f2f2b04',4,'assembly.started',1.48421369241299176211e+09,'{"worker": "control-a0298e-5232@old-host"}',NULL);
INSERT INTO "events" VALUES('video_10a20a60477044ceb83b383a0131cfa5',4,'segment.committed',1.48421369246300172799e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_76b4be840d3d4c07818485544f2f2b04',5,'video.completed',1.48421369247301959994e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_10a20a60477044ceb83b383a0131cfa5',5,'video.completed',1.4842136924949870109e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215',1,'video.queued',1484213692.54902,'{}',NULL);
INSERT INTO "events" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215',2,'attempt.started',1.48421369257199311261e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215',3,'segment.committed',1.48421369267301845552e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215',4,'assembly.started',1.48421369270098066329e+09,'{"worker": "control-a0298e-5232@old-host"}',NULL);
INSERT INTO "events" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215',5,'video.completed',1.48421369274700737004e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb',1,'video.queued',1.48421369285801053048e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb',2,'attempt.started',1.48421369287901210778e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb',3,'segment.committed',1.48421369324501299853e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_900c3ae49d754ac4b8867d4368567fdc',1,'video.queued',1.48421369332201933863e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_900c3ae49d754ac4b8867d4368567fdc',2,'attempt.started',1.48421369340300846094e+09,'{"worker": "gpu-247cb7-5231@old-host", "attempt": 1, "from_segment": 0}',NULL);
INSERT INTO "events" VALUES('video_900c3ae49d754ac4b8867d4368567fdc',3,'segment.committed',1.4842136939509840011e+09,'{"index": 0}',NULL);
INSERT INTO "events" VALUES('video_89083d16e85e478484f2968cd15403af',1,'video.queued',1.48421369438401317599e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_89083d16e85e478484f2968cd15403af',2,'video.cancelled',1.48421369460899686817e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_949f41bf31e748fd9e38d9941f68edc4',1,'video.queued',1.48421369464999437339e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_df77950325b34ed78f1d8fc18634fee1',1,'video.queued',1.48421369464999437339e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_414534d4c0644cd59e32b0425f558339',1,'video.queued',1.4842136947059988975e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_039c83944e114dba84e02d2db94b75cd',1,'video.queued',1.48421369474498486516e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_100a18d3a5ab4478a89898487b6ee054',1,'video.queued',1.48421369477898168563e+09,'{}',NULL);
INSERT INTO "events" VALUES('video_45f6280029534debb23598f7195b7e6e',1,'video.queued',1.48421369481201314926e+09,'{}',NULL);
CREATE TABLE feed (
	last BIGINT NOT NULL, 
	CONSTRAINT pk_feed PRIMARY KEY (last)
);
INSERT INTO "feed" VALUES(47);
CREATE TABLE files (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	filename TEXT NOT NULL, 
	media JSON NOT NULL, 
	"key" TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, owner TEXT DEFAULT 'admin' NOT NULL, 
	CONSTRAINT pk_files PRIMARY KEY (number), 
	CONSTRAINT uq_files_id UNIQUE (id), 
	CONSTRAINT uq_files_key UNIQUE ("key")
);
INSERT INTO "files" VALUES(1,'file_fbd8dadc18fa4e28b0be34882ca71b41','ball.png','{"type": "image", "width": 64, "height": 64, "seconds": 0, "fps": 0, "start": 0, "last": 0, "sound": false}','f4604d335324464c85cb1d3161d42caa/v1/inputs/4b05a96c4c6247b1856c6a29d62462d2/input',421,'844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d',1.48421366805701851845e+09,'admin');
CREATE TABLE findable (
	number INTEGER NOT NULL, 
	owner TEXT NOT NULL, 
	model TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	name TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	prompt TEXT NOT NULL, 
	CONSTRAINT pk_findable PRIMARY KEY (number), 
	CONSTRAINT fk_findable_number FOREIGN KEY(number) REFERENCES jobs (number) ON DELETE CASCADE
);
INSERT INTO "findable" VALUES(1,'admin','demo','video',1.48421366825898885721e+09,'take 1','b4ca8963951d72f1','a red ball');
INSERT INTO "findable" VALUES(2,'studio','demo','video',1.48421368719700717928e+09,'sea','','a ball, sea');
INSERT INTO "findable" VALUES(3,'studio','demo','video',1.48421368719700717928e+09,'den','','a ball, den');
INSERT INTO "findable" VALUES(4,'studio','demo','video',1.48421368719700717928e+09,'wood','','a ball, wood');
INSERT INTO "findable" VALUES(5,'studio','demo','video',1.48421368719700717928e+09,'sea','','a ball, sea');
INSERT INTO "findable" VALUES(6,'studio','demo','video',1.48421368719700717928e+09,'den','','a ball, den');
INSERT INTO "findable" VALUES(7,'studio','demo','video',1.48421368719700717928e+09,'wood','','a ball, wood');
INSERT INTO "findable" VALUES(8,'studio','demo','video',1.48421369131201219557e+09,'den','','a ball, den');
INSERT INTO "findable" VALUES(9,'studio','demo','video',1.48421369131201219557e+09,'wood','','a ball, wood');
INSERT INTO "findable" VALUES(10,'studio','demo','video',1.48421369206698679924e+09,'lake','','a ball, lake');
INSERT INTO "findable" VALUES(11,'studio','demo','video',1.48421369206698679924e+09,'lake','','a ball, lake');
INSERT INTO "findable" VALUES(12,'studio','film','film',1.48421369207000446318e+09,'','','');
INSERT INTO "findable" VALUES(13,'admin','demo','video',1484213692.54902,'','','a red ball');
INSERT INTO "findable" VALUES(14,'admin','demo','video',1.48421369285801053048e+09,'','','a blue ball');
INSERT INTO "findable" VALUES(15,'admin','demo','video',1.48421369332201933863e+09,'','','a red ball');
INSERT INTO "findable" VALUES(16,'admin','demo','video',1.48421369438401317599e+09,'','','a red ball');
INSERT INTO "findable" VALUES(17,'admin','demo','video',1.48421369464999437339e+09,'','','a yellow ball');
INSERT INTO "findable" VALUES(18,'admin','demo','video',1.48421369464999437339e+09,'','','a green ball');
INSERT INTO "findable" VALUES(19,'admin','demo','video',1.4842136947059988975e+09,'','','a blue ball');
INSERT INTO "findable" VALUES(20,'admin','demo','video',1.48421369474498486516e+09,'','','a blue ball');
INSERT INTO "findable" VALUES(21,'admin','demo','video',1.48421369477898168563e+09,'','','a blue ball');
INSERT INTO "findable" VALUES(22,'admin','demo','video',1.48421369481201314926e+09,'','','a blue ball');
CREATE TABLE installation (
	id TEXT NOT NULL, 
	reconcile_began_at DOUBLE, 
	reconciled_at DOUBLE, 
	steady_since DOUBLE, unknown_objects BIGINT, 
	CONSTRAINT pk_installation PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES('f4604d335324464c85cb1d3161d42caa',1.48421369271401619917e+09,1.48421369273099446302e+09,1.48421366821698546408e+09,0);
CREATE TABLE jobs (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	"plan" JSON NOT NULL, 
	name TEXT, 
	metadata JSON NOT NULL, 
	priority TEXT NOT NULL, 
	idempotency_key TEXT, 
	request_digest TEXT NOT NULL, 
	batch_id TEXT, 
	position INTEGER, 
	work DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	phase TEXT, 
	wait_reason TEXT, 
	error_code TEXT, 
	error_message TEXT, 
	created_at DOUBLE NOT NULL, 
	completed_at DOUBLE, 
	last_event INTEGER NOT NULL, 
	stage_model TEXT NOT NULL, 
	rank INTEGER NOT NULL, 
	not_before DOUBLE NOT NULL, 
	token TEXT, 
	dispatched_at DOUBLE, 
	claimed_at DOUBLE, 
	lease_expires_at DOUBLE, 
	worker TEXT, 
	paused BOOLEAN NOT NULL, 
	yield_reason TEXT, 
	attempts INTEGER NOT NULL, 
	progressed BOOLEAN NOT NULL, 
	crashes INTEGER NOT NULL, 
	waits INTEGER NOT NULL, 
	rewinds INTEGER NOT NULL, 
	low_memory BOOLEAN NOT NULL, 
	segments_done INTEGER NOT NULL, 
	progress INTEGER NOT NULL, 
	segment INTEGER, 
	step INTEGER, 
	eta_seconds DOUBLE, 
	gpu_seconds DOUBLE NOT NULL, webhook_url TEXT, stage TEXT DEFAULT 'render' NOT NULL, claimant TEXT, disk_bytes BIGINT DEFAULT '0' NOT NULL, row_bytes BIGINT DEFAULT '0' NOT NULL, kind TEXT DEFAULT 'video' NOT NULL, branched_from TEXT, user TEXT, owner TEXT DEFAULT 'admin' NOT NULL, charged_seconds DOUBLE DEFAULT '0' NOT NULL, pruned BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (number), 
	CONSTRAINT ck_jobs_ended_when_terminal CHECK ((status IN ('queued', 'in_progress')) = (completed_at IS NULL)), 
	CONSTRAINT ck_jobs_status CHECK (status IN ('queued', 'in_progress', 'completed', 'failed', 'cancelled')), 
	CONSTRAINT ck_jobs_no_token_when_ended CHECK (completed_at IS NULL OR token IS NULL), 
	CONSTRAINT ck_jobs_lease_needs_token CHECK (lease_expires_at IS NULL OR token IS NOT NULL), 
	CONSTRAINT fk_jobs_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id), 
	CONSTRAINT uq_jobs_id UNIQUE (id), 
	CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key), 
	CONSTRAINT uq_jobs_token UNIQUE (token)
);
INSERT INTO "jobs" VALUES(1,'video_2d88d6c26b504556aa0dbee6ab6282f0','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":29,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,1]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":8,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','take 1','{"scene": 7}','normal','take-1','e3e647b30fe33ec21c46f21c64e68d446059f83c623c1b5dd9f5adf3acca4688',NULL,NULL,278528.0,'completed',NULL,NULL,NULL,NULL,1.48421366825898885721e+09,1.48421368687598705287e+09,7,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,2,100,NULL,NULL,NULL,7.27366638999910719576e-01,NULL,'assemble',NULL,0,735,'video',NULL,NULL,'admin',7.27366638999910719576e-01,0);
INSERT INTO "jobs" VALUES(2,'video_f21f1a7663cd4ee39d07ab8eac54c32f','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, sea"]],"seeds":[[0,3259781997]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','sea','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',NULL,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.48421368840098381047e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,3.13186914000084470899e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',3.13186914000084470899e-01,0);
INSERT INTO "jobs" VALUES(3,'video_5b84de37e4914760b43f66f724a627a3','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,1048054751]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','den','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',1,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.4842136890600025654e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,4.18396864000101231795e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',4.18396864000101231795e-01,0);
INSERT INTO "jobs" VALUES(4,'video_ecd271664c6942f4b5c6e6248427122c','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,21890464]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/video.mp4","size":1893,"sha256":"884ad6691f59bfb5d49ba9098aa1efe7662628c6cd392daee8c96c2c004bd9e0"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_5b84de37e4914760b43f66f724a627a3","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','wood','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',2,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.48421369044201087949e+09,6,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,3.80424077999919063586e-01,NULL,'assemble',NULL,0,1260,'video',NULL,NULL,'studio',3.80424077999919063586e-01,0);
INSERT INTO "jobs" VALUES(5,'video_e36c5e7d5e9244fbbbbade947358c4ab','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, sea"]],"seeds":[[0,3259781998]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','sea','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',NULL,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.48421368948699688907e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,3.07487803999947573174e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',3.07487803999947573174e-01,0);
INSERT INTO "jobs" VALUES(6,'video_92fbd8d006fb473f93e1cabdca5a39c0','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,1048054752]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','den','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',1,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.48421369070099139209e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,2.87423809000074470532e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',2.87423809000074470532e-01,0);
INSERT INTO "jobs" VALUES(7,'video_c78fba978ad74720ab35db85f1eb635c','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,21890465]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/video.mp4","size":1893,"sha256":"884ad6691f59bfb5d49ba9098aa1efe7662628c6cd392daee8c96c2c004bd9e0"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_5b84de37e4914760b43f66f724a627a3","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','wood','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',2,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421368719700717928e+09,1.48421369108300495141e+09,6,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,2.46385110000005624897e-01,NULL,'assemble',NULL,0,1260,'video',NULL,NULL,'studio',2.46385110000005624897e-01,0);
INSERT INTO "jobs" VALUES(8,'video_72f669f13cc547f08a7cf6d8f953c3dd','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,1048054752]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":4,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','den','{}','normal',NULL,'feb3a975388fdfc1dff8ccb48cf41f1dae8a2a92b66c9b1a6a12d2937170e07b','batch_6f7b176b62354f5481a9755a3c751b88',1,69632.0,'completed',NULL,NULL,NULL,NULL,1.48421369131201219557e+09,1.48421369162100267409e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,1.12856419000081587e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',1.12856419000081587e-01,0);
INSERT INTO "jobs" VALUES(9,'video_4debb6a0f5e34104b0b16b31993d8dd1','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,21890464]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":4,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/video.mp4","size":1799,"sha256":"8fb156e637843baee44ca347b145c1e6734045ad7406cd891ba2131fced4b7b5"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_72f669f13cc547f08a7cf6d8f953c3dd","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','wood','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',2,69632.0,'completed',NULL,NULL,NULL,NULL,1.48421369131201219557e+09,1.48421369196499586097e+09,6,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,1.72151536999990639742e-01,NULL,'assemble',NULL,0,1260,'video',NULL,NULL,'studio',1.72151536999990639742e-01,0);
INSERT INTO "jobs" VALUES(10,'video_d853643bcabe42e19fd4da31cc01755f','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, lake"]],"seeds":[[0,208403206]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','lake','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',3,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421369206698679924e+09,1.48421369230098271372e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,6.43769719999909284524e-02,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',6.43769719999909284524e-02,0);
INSERT INTO "jobs" VALUES(11,'video_76b4be840d3d4c07818485544f2f2b04','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, lake"]],"seeds":[[0,208403207]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}','lake','{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',3,34816.0,'completed',NULL,NULL,NULL,NULL,1.48421369206698679924e+09,1.48421369247301959994e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,1.10238679999952182697e-01,NULL,'assemble',NULL,0,734,'video',NULL,NULL,'studio',1.10238679999952182697e-01,0);
INSERT INTO "jobs" VALUES(12,'video_10a20a60477044ceb83b383a0131cfa5','{"kind":"film","format_version":1,"model":"film","clips":[{"input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/video.mp4","size":1799,"sha256":"8fb156e637843baee44ca347b145c1e6734045ad7406cd891ba2131fced4b7b5"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_72f669f13cc547f08a7cf6d8f953c3dd","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":2,"models":["demo"]}},"name":"den","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false},{"input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/11a8a0cf-9b1f-42f0-992a-3c58b2a655c0/video.mp4","size":1792,"sha256":"bfe7340b92f104ced4b5c038bcaa0c96abc558e6a83a67283615499afceeca84"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_4debb6a0f5e34104b0b16b31993d8dd1","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":3,"models":["demo"]}},"name":"wood","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false},{"input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/a284e575-8c87-41b6-97b2-bdea344d14d4/video.mp4","size":1908,"sha256":"f8169d693e6e73c7c0b25cf0341a79e7b74e8e0e673171d47cba26ead577b18d"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_d853643bcabe42e19fd4da31cc01755f","batch_id":"batch_6f7b176b62354f5481a9755a3c751b88","shot":6,"models":["demo"]}},"name":"lake","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false}],"soundtrack":null,"crossfade":0.0,"format":"mp4","asked_size":null,"asked_fps":null,"origin":null}',NULL,'{}','normal',NULL,'','batch_6f7b176b62354f5481a9755a3c751b88',NULL,0.0,'completed',NULL,NULL,NULL,NULL,1.48421369207000446318e+09,1.48421369249398112295e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,1,100,NULL,NULL,NULL,0.0,NULL,'edit',NULL,0,1856,'film',NULL,NULL,'studio',0.0,0);
INSERT INTO "jobs" VALUES(13,'video_ae8cd9abb24144d89c8f1b46104e9215','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,699240230]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'','batch_354b68d01aa24ca091fcbb6419c7c30f',1,34816.0,'completed',NULL,NULL,NULL,NULL,1484213692.54902,1.48421369274700737004e+09,5,'',2,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,1,100,NULL,NULL,NULL,6.24434929999324594973e-02,NULL,'assemble',NULL,0,732,'video',NULL,NULL,'admin',6.24434929999324594973e-02,0);
INSERT INTO "jobs" VALUES(14,'video_cc5aefda58ad4c8492fc0b9858b5facb','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d',NULL,NULL,34816.0,'in_progress','waiting',NULL,NULL,NULL,1.48421369285801053048e+09,NULL,3,'',2,0.0,'daedaef1-94b9-4522-a46e-caa8f66b7bc5',1.48421369330298900598e+09,NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,1,99,NULL,NULL,NULL,2.19816003000005366629e-01,NULL,'assemble',NULL,0,725,'video',NULL,NULL,'admin',2.19816003000005366629e-01,0);
INSERT INTO "jobs" VALUES(15,'video_900c3ae49d754ac4b8867d4368567fdc','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":29,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,1]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":8,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'9b44299e5df5c288817f5381822627d4e9f0788b38a247d543054f81951bac5a',NULL,NULL,278528.0,'in_progress','rendering',NULL,NULL,NULL,1.48421369332201933863e+09,NULL,3,'demo',2,0.0,'ebe1f13d-3e8f-47c2-803d-19f4f346f75b',1.48421369336599397658e+09,1.48421369340300846094e+09,1.4842136980979957581e+09,'gpu-247cb7-5231@old-host',0,'preempted',1,1,0,0,0,0,1,79,1,4,0.215455699666677,6.46379257000035067903e-01,NULL,'render','96ee6fcb262c45539664547609d283cd',0,725,'video',NULL,NULL,'admin',4.95010392000040155835e-01,0);
INSERT INTO "jobs" VALUES(16,'video_89083d16e85e478484f2968cd15403af','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,699240230]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":200,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'84d88b32dd438dbd4fb82611598ce9193803cd186cafbfb01a8873583233f258','batch_354b68d01aa24ca091fcbb6419c7c30f',1,3481600.0,'cancelled',NULL,NULL,NULL,NULL,1.48421369438401317599e+09,1.48421369461201429367e+09,2,'demo',3,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,734,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(17,'video_df77950325b34ed78f1d8fc18634fee1','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a yellow ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'','batch_a6e85bf397d54767a9a0367773df4f0b',1,34816.0,'queued','paused',NULL,NULL,NULL,1.48421369464999437339e+09,NULL,1,'demo',3,0.0,NULL,NULL,NULL,NULL,NULL,1,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,727,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(18,'video_949f41bf31e748fd9e38d9941f68edc4','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a green ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'','batch_a6e85bf397d54767a9a0367773df4f0b',2,34816.0,'queued','paused',NULL,NULL,NULL,1.48421369464999437339e+09,NULL,1,'demo',3,0.0,NULL,NULL,NULL,NULL,NULL,1,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,726,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(19,'video_414534d4c0644cd59e32b0425f558339','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','low',NULL,'9470077921cb8b41775583222dd8f6eda57ab38aa63216a083165582191ebb00',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.4842136947059988975e+09,NULL,1,'demo',5,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,725,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(20,'video_039c83944e114dba84e02d2db94b75cd','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"f4604d335324464c85cb1d3161d42caa/v1/inputs/4b05a96c4c6247b1856c6a29d62462d2/input","size":421,"sha256":"844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"},"media":{"type":"image","width":64,"height":64,"seconds":0.0,"fps":0.0,"start":0.0,"last":0.0,"sound":false}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'297ed78ce602fadbc47d153ebda30b743edf38c612d55f58e410580e9b60559b',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48421369474498486516e+09,NULL,1,'demo',3,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,1069,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(21,'video_100a18d3a5ab4478a89898487b6ee054','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','high',NULL,'f5de3461bee58acbf7657c3a8f099c146e3c66321e0d83b48be654be2b584d84',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48421369477898168563e+09,NULL,1,'demo',1,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,725,'video',NULL,NULL,'admin',0.0,0);
INSERT INTO "jobs" VALUES(22,'video_45f6280029534debb23598f7195b7e6e','{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}',NULL,'{}','normal',NULL,'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48421369481201314926e+09,NULL,1,'demo',3,0.0,NULL,NULL,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL,'render',NULL,0,725,'video',NULL,NULL,'admin',0.0,0);
CREATE TABLE needs (
	job_id TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	needed_id TEXT, 
	batch_id TEXT, 
	shot INTEGER, 
	met BOOLEAN NOT NULL, 
	CONSTRAINT pk_needs PRIMARY KEY (job_id, part), 
	CONSTRAINT fk_needs_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "needs" VALUES('video_ecd271664c6942f4b5c6e6248427122c',0,'video_5b84de37e4914760b43f66f724a627a3','batch_6f7b176b62354f5481a9755a3c751b88',2,1);
INSERT INTO "needs" VALUES('video_c78fba978ad74720ab35db85f1eb635c',0,'video_5b84de37e4914760b43f66f724a627a3','batch_6f7b176b62354f5481a9755a3c751b88',2,1);
INSERT INTO "needs" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1',0,'video_72f669f13cc547f08a7cf6d8f953c3dd','batch_6f7b176b62354f5481a9755a3c751b88',2,1);
INSERT INTO "needs" VALUES('video_10a20a60477044ceb83b383a0131cfa5',0,'video_72f669f13cc547f08a7cf6d8f953c3dd','batch_6f7b176b62354f5481a9755a3c751b88',2,1);
INSERT INTO "needs" VALUES('video_10a20a60477044ceb83b383a0131cfa5',1,'video_4debb6a0f5e34104b0b16b31993d8dd1','batch_6f7b176b62354f5481a9755a3c751b88',3,1);
INSERT INTO "needs" VALUES('video_10a20a60477044ceb83b383a0131cfa5',2,'video_d853643bcabe42e19fd4da31cc01755f','batch_6f7b176b62354f5481a9755a3c751b88',6,1);
CREATE TABLE objects (
	job_id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	segment INTEGER NOT NULL, 
	part INTEGER NOT NULL, 
	fingerprint TEXT, 
	"key" TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	CONSTRAINT pk_objects PRIMARY KEY (job_id, kind, segment, part), 
	CONSTRAINT fk_objects_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/2c3e0f2e-a3c1-4c0d-b878-d1196c892725/segment-000000.mp4',2223,'f0b7d51b62f52ccc133df4e02c70d9510aa93e0b1e4c70ef00b7a42353404c46');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/2c3e0f2e-a3c1-4c0d-b878-d1196c892725/carry-000000.safetensors',15496,'42e5ad7a3c7d842dd0dc714aa1cbce8f8a55c9576004912a09f9ecd38fb238a7');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/2c3e0f2e-a3c1-4c0d-b878-d1196c892725/thumbnail.webp',82,'507fd63d7a6ad2dcdc915c46debf659429d1b210a2b195c6690d418be16d87fe');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','segment',1,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/2c3e0f2e-a3c1-4c0d-b878-d1196c892725/segment-000001.mp4',1870,'ac49e8f3e8243c5040ca8e6e96e923163cca968c74be5a94b61082b454ccde47');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','carry',1,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/2c3e0f2e-a3c1-4c0d-b878-d1196c892725/carry-000001.safetensors',15496,'b0b4327cd4e50346363ef762cf4aa8ace2ece2da5a0767ca1cd8e38b1ef44a65');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/cee4e106-cd76-42ae-b0cf-7f129921df47/video.mp4',3358,'0a5d98ae820237193f0fefaedc02704aa096afec3b36effd0f2a00973018155d');
INSERT INTO "objects" VALUES('video_2d88d6c26b504556aa0dbee6ab6282f0','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_2d88d6c26b504556aa0dbee6ab6282f0/cee4e106-cd76-42ae-b0cf-7f129921df47/manifest.json',2759,'f0d0854faba505ddfc48212b5ae43571801f4154415a6c3167e775ef40aeb7fc');
INSERT INTO "objects" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_f21f1a7663cd4ee39d07ab8eac54c32f/069edd0d-0b40-4c80-be4d-bebef81727fc/segment-000000.mp4',1770,'8a18b49e3209f18c9c14b98b884b1d91b2db9d4451e1c5ff3058e192266e30fd');
INSERT INTO "objects" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_f21f1a7663cd4ee39d07ab8eac54c32f/069edd0d-0b40-4c80-be4d-bebef81727fc/carry-000000.safetensors',15496,'61ee516a5b4be208b287e98f9d83f82f286ea12b1b361c3afb18628a71b38517');
INSERT INTO "objects" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_f21f1a7663cd4ee39d07ab8eac54c32f/069edd0d-0b40-4c80-be4d-bebef81727fc/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_f21f1a7663cd4ee39d07ab8eac54c32f/8354d425-bcc0-4f8c-a7ce-19c768c9af55/video.mp4',1902,'3d7a50831e51d6c7a12e8c02824355b3c2b3bcb607ab0956468d9fa10d2c5d9e');
INSERT INTO "objects" VALUES('video_f21f1a7663cd4ee39d07ab8eac54c32f','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_f21f1a7663cd4ee39d07ab8eac54c32f/8354d425-bcc0-4f8c-a7ce-19c768c9af55/manifest.json',2316,'e518f01372e33b5de60f883d1d0697801ac62f1ec4471f970d57250a87ec139d');
INSERT INTO "objects" VALUES('video_5b84de37e4914760b43f66f724a627a3','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0500db51-bd03-43ba-b5f0-ee4493e827e8/segment-000000.mp4',1761,'ff54db67bfd5b9cdeafae95c04b600956d974a3538e7701e9d9cbd825d33ebc0');
INSERT INTO "objects" VALUES('video_5b84de37e4914760b43f66f724a627a3','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0500db51-bd03-43ba-b5f0-ee4493e827e8/carry-000000.safetensors',15496,'6a88f9d7749e85ea2e7925139f75d06d3d39da2cc760a2732e52b4d95a334c64');
INSERT INTO "objects" VALUES('video_5b84de37e4914760b43f66f724a627a3','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0500db51-bd03-43ba-b5f0-ee4493e827e8/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_5b84de37e4914760b43f66f724a627a3','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/video.mp4',1893,'884ad6691f59bfb5d49ba9098aa1efe7662628c6cd392daee8c96c2c004bd9e0');
INSERT INTO "objects" VALUES('video_5b84de37e4914760b43f66f724a627a3','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/manifest.json',2316,'7ed06c2cb89eae931359e0ea6f289a7a45c7d8f624cd64a43c41174f625cd0e1');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','input',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/video.mp4',1893,'884ad6691f59bfb5d49ba9098aa1efe7662628c6cd392daee8c96c2c004bd9e0');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','input',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_5b84de37e4914760b43f66f724a627a3/0de9d00f-ebe2-405c-baef-d0e22a96f2b0/video.mp4',1893,'884ad6691f59bfb5d49ba9098aa1efe7662628c6cd392daee8c96c2c004bd9e0');
INSERT INTO "objects" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_e36c5e7d5e9244fbbbbade947358c4ab/3b4b2bee-7d82-49f3-bf84-a884ffce2fce/segment-000000.mp4',1752,'ee868f8529652a8d471453f6203c8cc00317a5a5b28168cfc01f1daeb495dc48');
INSERT INTO "objects" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_e36c5e7d5e9244fbbbbade947358c4ab/3b4b2bee-7d82-49f3-bf84-a884ffce2fce/carry-000000.safetensors',15496,'46b77a7622e5305b41588b0ee06412f5fc3d5083bad098636caba8b09535eb2e');
INSERT INTO "objects" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_e36c5e7d5e9244fbbbbade947358c4ab/3b4b2bee-7d82-49f3-bf84-a884ffce2fce/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_e36c5e7d5e9244fbbbbade947358c4ab/b4ccb1a6-fd31-4d0e-a45c-1ce50695210c/video.mp4',1884,'e691141420bc9b80486556e6569ad3511a4c8136a8c3e0f8883f6afdcf1a2929');
INSERT INTO "objects" VALUES('video_e36c5e7d5e9244fbbbbade947358c4ab','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_e36c5e7d5e9244fbbbbade947358c4ab/b4ccb1a6-fd31-4d0e-a45c-1ce50695210c/manifest.json',2313,'641483f90dfb82f5bbdc222b6c2b9fa3d53d01c19fe40cd892e39a0ab3d3a92f');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ecd271664c6942f4b5c6e6248427122c/77088ec7-2aa6-4283-aa8c-6ce1255aaff5/segment-000000.mp4',1800,'b23af0ca1e3e8128f522cd3ef9ea026db15732f991986f57c8d43f17629ca250');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ecd271664c6942f4b5c6e6248427122c/77088ec7-2aa6-4283-aa8c-6ce1255aaff5/carry-000000.safetensors',15496,'cd967189342c2f04b37422ba9cc94e8fed368345e568ada0395d92b08d61f901');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ecd271664c6942f4b5c6e6248427122c/77088ec7-2aa6-4283-aa8c-6ce1255aaff5/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ecd271664c6942f4b5c6e6248427122c/e219f595-61f3-4161-97ed-4ac4bd130af1/video.mp4',1931,'98540b9fe94fff060875bf6b84000f1a1423de532636e8c86e781eff3d99264b');
INSERT INTO "objects" VALUES('video_ecd271664c6942f4b5c6e6248427122c','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ecd271664c6942f4b5c6e6248427122c/e219f595-61f3-4161-97ed-4ac4bd130af1/manifest.json',3099,'f20c3747def38051df45f37d9919e312387d6100830cf21581f706279a08ffbb');
INSERT INTO "objects" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_92fbd8d006fb473f93e1cabdca5a39c0/759183cd-d491-47f4-be7d-cecd7af3d1f5/segment-000000.mp4',1682,'b44ac59e196989ae55ae03a1dd179d6c89136403e6c3b3f4e9a2f4158bd00243');
INSERT INTO "objects" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_92fbd8d006fb473f93e1cabdca5a39c0/759183cd-d491-47f4-be7d-cecd7af3d1f5/carry-000000.safetensors',15496,'e797a79cd66aeecb8133ee4e1e563666422ceacd4ccbcb1fcd8a147f719739df');
INSERT INTO "objects" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_92fbd8d006fb473f93e1cabdca5a39c0/759183cd-d491-47f4-be7d-cecd7af3d1f5/thumbnail.webp',62,'b198ca70f62a5775009fc676030a8be1b0da1e86abec7301385de3bd50b919f4');
INSERT INTO "objects" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_92fbd8d006fb473f93e1cabdca5a39c0/47bfd4df-f25f-46ca-a775-909467f75f8d/video.mp4',1814,'231ad4196a30c3aff4d80e33c3de3666ef951d439e106e5c59ce308a7a488fc7');
INSERT INTO "objects" VALUES('video_92fbd8d006fb473f93e1cabdca5a39c0','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_92fbd8d006fb473f93e1cabdca5a39c0/47bfd4df-f25f-46ca-a775-909467f75f8d/manifest.json',2315,'cc88471320729ad751cd882efa1e4204742de1f3ca0eca03d4236802fb4dab59');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_c78fba978ad74720ab35db85f1eb635c/bc208c94-20b2-4cf0-9adc-238ffe259511/segment-000000.mp4',1745,'ee9f433d7da04a0d3838862c146becca040efbc41b09acb992e27614cc51c751');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_c78fba978ad74720ab35db85f1eb635c/bc208c94-20b2-4cf0-9adc-238ffe259511/carry-000000.safetensors',15496,'1ec21cb665bf0436f1c4fb6cb4cb09e65aa85bc263d9316d4d63d618e7283050');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_c78fba978ad74720ab35db85f1eb635c/bc208c94-20b2-4cf0-9adc-238ffe259511/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_c78fba978ad74720ab35db85f1eb635c/a33e3e08-9f1d-4d63-95c3-46b0bc74de69/video.mp4',1876,'94b987609abe45327e8328f0f3d4356f55e85f1c9ec1d9515ae8b6345ea9b549');
INSERT INTO "objects" VALUES('video_c78fba978ad74720ab35db85f1eb635c','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_c78fba978ad74720ab35db85f1eb635c/a33e3e08-9f1d-4d63-95c3-46b0bc74de69/manifest.json',3097,'9690f6c6a209668c99d8521641bb6e78d661d0d73606c8b4d79b59f0f1f94950');
INSERT INTO "objects" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/99950bbe-f359-4f6b-adec-53683cb02319/segment-000000.mp4',1667,'2eb41e946f311a347a0faa0a56db67bceffd157b5d1546ca446fe392ca3ca1bb');
INSERT INTO "objects" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/99950bbe-f359-4f6b-adec-53683cb02319/carry-000000.safetensors',15496,'6c41b75afdd9a22f9a6da0239e5f33ad7133f924394fc15ad67b142bb84d2f86');
INSERT INTO "objects" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/99950bbe-f359-4f6b-adec-53683cb02319/thumbnail.webp',62,'b198ca70f62a5775009fc676030a8be1b0da1e86abec7301385de3bd50b919f4');
INSERT INTO "objects" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/video.mp4',1799,'8fb156e637843baee44ca347b145c1e6734045ad7406cd891ba2131fced4b7b5');
INSERT INTO "objects" VALUES('video_72f669f13cc547f08a7cf6d8f953c3dd','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/manifest.json',2379,'6a0d09824da57303c7221c320297d52ceb9d499eba4f70c075a076c9cf334738');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','input',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_72f669f13cc547f08a7cf6d8f953c3dd/78bd06d4-306c-4b33-95ff-fbb89390a405/video.mp4',1799,'8fb156e637843baee44ca347b145c1e6734045ad7406cd891ba2131fced4b7b5');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/segment-000000.mp4',1661,'007d04e0de507917a24e66f88b200a37a6aea09986317e93796660b0f84da6e4');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/carry-000000.safetensors',15496,'84981e092a532e6903ec06281300d0bd2d9ce916929f150bc99ebcbe82f3a39b');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/c5ec6c8e-862d-4c7e-9dbc-3f6e9d12d956/thumbnail.webp',64,'873651e3208ef8d8ea7e39207e44a8dfb33949c855f25f60aadda33c5556b860');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/11a8a0cf-9b1f-42f0-992a-3c58b2a655c0/video.mp4',1792,'bfe7340b92f104ced4b5c038bcaa0c96abc558e6a83a67283615499afceeca84');
INSERT INTO "objects" VALUES('video_4debb6a0f5e34104b0b16b31993d8dd1','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_4debb6a0f5e34104b0b16b31993d8dd1/11a8a0cf-9b1f-42f0-992a-3c58b2a655c0/manifest.json',3099,'ce2b98571a5378b81097ebebf53bd63a830701056326b8134b506f9e047ccb8b');
INSERT INTO "objects" VALUES('video_d853643bcabe42e19fd4da31cc01755f','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/dc906605-3e63-4214-8182-7e40eae331cd/segment-000000.mp4',1776,'53f20b26485b73f0ea04f39b7fed87d93e9477a40d5cc43726af06200b0a9568');
INSERT INTO "objects" VALUES('video_d853643bcabe42e19fd4da31cc01755f','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/dc906605-3e63-4214-8182-7e40eae331cd/carry-000000.safetensors',15496,'b3d84a75ea8b5b0509d05b373e455c8b44e7efd3a50f43e01447b60c967c2e63');
INSERT INTO "objects" VALUES('video_d853643bcabe42e19fd4da31cc01755f','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/dc906605-3e63-4214-8182-7e40eae331cd/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_d853643bcabe42e19fd4da31cc01755f','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/a284e575-8c87-41b6-97b2-bdea344d14d4/video.mp4',1908,'f8169d693e6e73c7c0b25cf0341a79e7b74e8e0e673171d47cba26ead577b18d');
INSERT INTO "objects" VALUES('video_d853643bcabe42e19fd4da31cc01755f','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_d853643bcabe42e19fd4da31cc01755f/a284e575-8c87-41b6-97b2-bdea344d14d4/manifest.json',2316,'488af86f29ce2913de80d6e839ad84fd0576a9d86016cd74220eca80afdb31d2');
INSERT INTO "objects" VALUES('video_76b4be840d3d4c07818485544f2f2b04','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/fc3258b0-e410-46b1-bb91-05d66d7b8a05/segment-000000.mp4',1762,'6616dc2c6301e770743f87183862c3d14ebfe2d37ef55b90d4e2b2856fd2a1ff');
INSERT INTO "objects" VALUES('video_76b4be840d3d4c07818485544f2f2b04','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/fc3258b0-e410-46b1-bb91-05d66d7b8a05/carry-000000.safetensors',15496,'82e0c678e04cb573419d565f8b7a0bd94b59160f8c655ea28264d4a1a70c7ee6');
INSERT INTO "objects" VALUES('video_76b4be840d3d4c07818485544f2f2b04','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/fc3258b0-e410-46b1-bb91-05d66d7b8a05/thumbnail.webp',60,'7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO "objects" VALUES('video_10a20a60477044ceb83b383a0131cfa5','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_10a20a60477044ceb83b383a0131cfa5/0993faf5-a2b8-463e-bcb0-78b12624e8cc/segment-000000.mp4',3390,'c808aad6d193df1db50bf0c06541abdf681a5d907634bac682f510d5c4a23fe5');
INSERT INTO "objects" VALUES('video_10a20a60477044ceb83b383a0131cfa5','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_10a20a60477044ceb83b383a0131cfa5/0993faf5-a2b8-463e-bcb0-78b12624e8cc/thumbnail.webp',60,'c5c77e4b49dfaa9bc6d7bbe0a692b4b9dcd9a889962adfb69ef6f75191a87d8d');
INSERT INTO "objects" VALUES('video_76b4be840d3d4c07818485544f2f2b04','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/803b453d-4042-48fc-880b-40d494ecfad3/video.mp4',1894,'4a192f49950a04e855e69547a806787726ef21be110210e48ccf5455c96e5fa3');
INSERT INTO "objects" VALUES('video_76b4be840d3d4c07818485544f2f2b04','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_76b4be840d3d4c07818485544f2f2b04/803b453d-4042-48fc-880b-40d494ecfad3/manifest.json',2316,'8123d6a3c00c3c4b45d32856925663dec256d74f2e69929b358afd24d7c83298');
INSERT INTO "objects" VALUES('video_10a20a60477044ceb83b383a0131cfa5','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_10a20a60477044ceb83b383a0131cfa5/0993faf5-a2b8-463e-bcb0-78b12624e8cc/video.mp4',3453,'600fb60464604d0506cca0c38e84f7e95b9f210526d713365abbf68c89b28340');
INSERT INTO "objects" VALUES('video_10a20a60477044ceb83b383a0131cfa5','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_10a20a60477044ceb83b383a0131cfa5/0993faf5-a2b8-463e-bcb0-78b12624e8cc/manifest.json',3920,'a8b1ad30dfc1ca309f03e1df814967b9b58752433c611b059e83b89a31aa92bf');
INSERT INTO "objects" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/0c69f295-23a3-465d-bd2b-05efee15400a/segment-000000.mp4',1669,'f547748c242b5a4763408adf3e8a649a40d253ef3d29fa1e8d3a7aba7b41e0c0');
INSERT INTO "objects" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/0c69f295-23a3-465d-bd2b-05efee15400a/carry-000000.safetensors',15496,'621ccf3dd7e3ee910c36493422c893d6871d6536a0306fa805adc5acee2b5bf5');
INSERT INTO "objects" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/0c69f295-23a3-465d-bd2b-05efee15400a/thumbnail.webp',62,'4f6b059b3a35b0be0bae047812b9dfc3fc9b434212c5fc52a6b2559d5dd0e9e5');
INSERT INTO "objects" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215','video',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/7d0c82ea-9096-4500-af28-ba87dc6e8e57/video.mp4',1799,'dcd410b837ebe3103713a85822c303d6d3908fce16ce591bb5cbe0f9fb145407');
INSERT INTO "objects" VALUES('video_ae8cd9abb24144d89c8f1b46104e9215','manifest',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_ae8cd9abb24144d89c8f1b46104e9215/7d0c82ea-9096-4500-af28-ba87dc6e8e57/manifest.json',2309,'310463eb0f8fbb91f89ad87d698b638d5b9d706d12f87c2abbf966e9f2ace78c');
INSERT INTO "objects" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_cc5aefda58ad4c8492fc0b9858b5facb/870fe249-7902-4cd3-88c2-e6cd684dbc03/segment-000000.mp4',1680,'4bc74f3f00b52a00ad95dc132242906e86700d72374a6b11183236dcf0ed70ac');
INSERT INTO "objects" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_cc5aefda58ad4c8492fc0b9858b5facb/870fe249-7902-4cd3-88c2-e6cd684dbc03/carry-000000.safetensors',15496,'f1d5ead1e8768a601f7aae24e6627eb9837de905dbd2ec83ce23b96b54a44500');
INSERT INTO "objects" VALUES('video_cc5aefda58ad4c8492fc0b9858b5facb','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_cc5aefda58ad4c8492fc0b9858b5facb/870fe249-7902-4cd3-88c2-e6cd684dbc03/thumbnail.webp',62,'b73fcfa2ca55da66217a5247f15b5b2096a59f16a8e1347c5a0dfce8d4e2e75b');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','segment',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/segment-000000.mp4',2223,'f0b7d51b62f52ccc133df4e02c70d9510aa93e0b1e4c70ef00b7a42353404c46');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','carry',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/carry-000000.safetensors',15496,'42e5ad7a3c7d842dd0dc714aa1cbce8f8a55c9576004912a09f9ecd38fb238a7');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','thumbnail',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/thumbnail.webp',82,'507fd63d7a6ad2dcdc915c46debf659429d1b210a2b195c6690d418be16d87fe');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','checkpoint',1,0,'1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549','f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000001-000000.safetensors',1408,'4b0a6b3b0854a9684d2b39c6b794d2f552d29a6a93414673f42e9380e738f77c');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','checkpoint',1,1,'1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549','f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000001-000001.safetensors',1408,'ade2ea53d4209a3471d9773cc1594fcae1c8880a14455e69709087fb4fdab036');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','checkpoint',1,2,'1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549','f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000001-000002.safetensors',1408,'128e78d6ee307db23043ab31390972bbeede77cc447f2ace7d7639fdb4872d9b');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','checkpoint',1,3,'1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549','f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000001-000003.safetensors',1408,'e42f5a1e8bde70cf6c21c792438121af492f05f17c567c244347486e1427a1bd');
INSERT INTO "objects" VALUES('video_900c3ae49d754ac4b8867d4368567fdc','checkpoint',1,4,'1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549','f4604d335324464c85cb1d3161d42caa/v1/video_900c3ae49d754ac4b8867d4368567fdc/ebe1f13d-3e8f-47c2-803d-19f4f346f75b/checkpoint-000001-000004.safetensors',1408,'85427ba1bfae23ae8f02e36f42cb9b38f7617282dfffd955ae790fe6ecbe035c');
INSERT INTO "objects" VALUES('video_039c83944e114dba84e02d2db94b75cd','input',0,0,NULL,'f4604d335324464c85cb1d3161d42caa/v1/inputs/4b05a96c4c6247b1856c6a29d62462d2/input',421,'844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d');
CREATE TABLE owners (
	name TEXT NOT NULL, 
	share DOUBLE DEFAULT '1' NOT NULL, 
	max_running INTEGER, 
	max_queued INTEGER, 
	max_priority TEXT, 
	gpu_hours_per_month DOUBLE, 
	standing DOUBLE DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_owners PRIMARY KEY (name)
);
INSERT INTO "owners" VALUES('admin',1.0,NULL,NULL,NULL,NULL,7.27366638999910719576e-01);
INSERT INTO "owners" VALUES('studio',1.0,NULL,50,NULL,NULL,2.06616099800021402188e+00);
CREATE TABLE schedule_inputs (
	schedule_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	CONSTRAINT pk_schedule_inputs PRIMARY KEY (schedule_id, "key"), 
	CONSTRAINT fk_schedule_inputs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE CASCADE
);
INSERT INTO "schedule_inputs" VALUES('schedule_5a7e2a7fd19c4af7b655d0543b6ee384','f4604d335324464c85cb1d3161d42caa/v1/inputs/4b05a96c4c6247b1856c6a29d62462d2/input');
CREATE TABLE schedule_runs (
	schedule_id TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	message TEXT, 
	batch_id TEXT, 
	CONSTRAINT pk_schedule_runs PRIMARY KEY (schedule_id, due_at), 
	CONSTRAINT fk_schedule_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE CASCADE
);
CREATE TABLE "schedules" (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	name TEXT NOT NULL, 
	cron TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	catch_up TEXT NOT NULL, 
	overlap TEXT NOT NULL, 
	next_run_at DOUBLE, 
	snapshot JSON NOT NULL, 
	version BIGINT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	owner TEXT DEFAULT 'admin' NOT NULL, 
	CONSTRAINT pk_schedules PRIMARY KEY (number), 
	CONSTRAINT uq_schedules_id UNIQUE (id), 
	CONSTRAINT uq_schedules_owner UNIQUE (owner, name)
);
INSERT INTO "schedules" VALUES(1,'schedule_5a7e2a7fd19c4af7b655d0543b6ee384','nightly','0 18 * * 1-5','UTC','skip','skip',1484244000.0,'{"format_version": 1, "batch": {"name": null, "jobs": [{"prompt": "a blue ball", "seed": 2, "size": "32x32", "num_frames": 9, "num_inference_steps": 2, "input_reference": "file_fbd8dadc18fa4e28b0be34882ca71b41"}], "defaults": {}, "sweep": {}, "origin": {"lines": [], "columns": {}, "warnings": []}, "webhook_url": null, "dry_run": false, "takes": null, "storyboard": null, "film": null}, "default_model": "demo", "inputs": {"file_fbd8dadc18fa4e28b0be34882ca71b41": {"item": {"key": "f4604d335324464c85cb1d3161d42caa/v1/inputs/4b05a96c4c6247b1856c6a29d62462d2/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}}, "soundtrack_name": null}',1,1.48421369487698984147e+09,'admin');
CREATE TABLE shots (
	batch_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	job_id TEXT, "key" INTEGER DEFAULT '0' NOT NULL, digest TEXT, takes INTEGER DEFAULT '1' NOT NULL, follows INTEGER, finals JSON, 
	CONSTRAINT pk_shots PRIMARY KEY (batch_id, position), 
	CONSTRAINT fk_shots_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id), 
	CONSTRAINT fk_shots_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE SET NULL
);
INSERT INTO "shots" VALUES('batch_6f7b176b62354f5481a9755a3c751b88',1,'video_72f669f13cc547f08a7cf6d8f953c3dd',2,'9b6a5c051df09d8512ba05dc4d22b745',2,NULL,'{"num_inference_steps": 4}');
INSERT INTO "shots" VALUES('batch_6f7b176b62354f5481a9755a3c751b88',2,'video_4debb6a0f5e34104b0b16b31993d8dd1',3,'571543b0e3180938f78b106b2924f393',2,2,'{"num_inference_steps": 4}');
INSERT INTO "shots" VALUES('batch_6f7b176b62354f5481a9755a3c751b88',3,'video_d853643bcabe42e19fd4da31cc01755f',6,'817b4e2117d909fe91617ee556943160',2,NULL,'{}');
INSERT INTO "shots" VALUES('batch_354b68d01aa24ca091fcbb6419c7c30f',1,'video_89083d16e85e478484f2968cd15403af',1,'020637236fda6419852856e808688e7c',1,NULL,'{"num_inference_steps": 200}');
INSERT INTO "shots" VALUES('batch_a6e85bf397d54767a9a0367773df4f0b',1,'video_df77950325b34ed78f1d8fc18634fee1',1,'a5c7ee27334c28b641222fbf86b4207c',1,NULL,'{}');
INSERT INTO "shots" VALUES('batch_a6e85bf397d54767a9a0367773df4f0b',2,'video_949f41bf31e748fd9e38d9941f68edc4',2,'bbf8880d6bb0f2198f686622a3a7e682',1,NULL,'{}');
CREATE TABLE slots (
	number INTEGER NOT NULL, 
	worker TEXT NOT NULL, 
	stage TEXT NOT NULL, 
	token TEXT, 
	dispatched_at DOUBLE, 
	held_model TEXT, 
	in_a_row INTEGER NOT NULL, 
	misses INTEGER NOT NULL, 
	missed_at DOUBLE, 
	CONSTRAINT pk_slots PRIMARY KEY (number), 
	CONSTRAINT fk_slots_worker FOREIGN KEY(worker) REFERENCES workers (name) ON DELETE CASCADE, 
	CONSTRAINT uq_slots_token UNIQUE (token)
);
INSERT INTO "slots" VALUES(1,'gpu-247cb7-5231@old-host','render','ebe1f13d-3e8f-47c2-803d-19f4f346f75b',NULL,'demo',14,0,NULL);
INSERT INTO "slots" VALUES(2,'control-a0298e-5232@old-host','assemble',NULL,NULL,'',1,0,NULL);
INSERT INTO "slots" VALUES(3,'control-a0298e-5232@old-host','assemble','daedaef1-94b9-4522-a46e-caa8f66b7bc5',1.48421369330298900598e+09,'',11,0,NULL);
INSERT INTO "slots" VALUES(4,'control-a0298e-5232@old-host','edit',NULL,NULL,'',1,0,NULL);
CREATE TABLE speeds (
	model TEXT NOT NULL, 
	seconds_per_work DOUBLE NOT NULL, 
	CONSTRAINT pk_speeds PRIMARY KEY (model)
);
INSERT INTO "speeds" VALUES('demo',3.95021991988339759563e-06);
CREATE TABLE stamps (
	number INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_stamps PRIMARY KEY (number), 
	CONSTRAINT uq_stamps_text UNIQUE (text)
);
INSERT INTO "stamps" VALUES(1,'This store belongs to a Longtake installation.
');
INSERT INTO "stamps" VALUES(2,'Longtake stamp 043c6625ae7c4b9b973e6634e97d912d, issued at 2026-12-31 09:34:19 UTC.
');
INSERT INTO "stamps" VALUES(3,'Longtake stamp 8f93d26e02bf4195bc75017f75054780, issued at 2026-12-31 09:34:25 UTC.
');
INSERT INTO "stamps" VALUES(4,'Longtake stamp a137b7d9e4614f68952889e4c45e1ef1, issued at 2026-12-31 09:34:27 UTC.
');
INSERT INTO "stamps" VALUES(5,'Longtake stamp cd0a325b14a448379d885402bcac2b5f, issued at 2026-12-31 09:34:29 UTC.
');
INSERT INTO "stamps" VALUES(6,'Longtake stamp 8c3a8f761d764e33a8336473474057d0, issued at 2026-12-31 09:34:30 UTC.
');
INSERT INTO "stamps" VALUES(7,'Longtake stamp 483de7a0c74b4a6ea7146a831e25749f, issued at 2026-12-31 09:34:32 UTC.
');
INSERT INTO "stamps" VALUES(8,'Longtake stamp a766852248c047e1917d3442b2ee8278, issued at 2026-12-31 09:34:33 UTC.
');
INSERT INTO "stamps" VALUES(9,'Longtake stamp d7f1a923bff9403a88b208f36e0c017a, issued at 2026-12-31 09:34:35 UTC.
');
INSERT INTO "stamps" VALUES(10,'Longtake stamp 4f7f45f871a74efea26a1781c2be2796, issued at 2026-12-31 09:34:36 UTC.
');
INSERT INTO "stamps" VALUES(11,'Longtake stamp 7a5800e39b9d4c2fbdb820e67633c727, issued at 2026-12-31 09:34:37 UTC.
');
INSERT INTO "stamps" VALUES(12,'Longtake stamp ee1e41c344ec4ab9850ec0343f2aef73, issued at 2026-12-31 09:34:39 UTC.
');
INSERT INTO "stamps" VALUES(13,'Longtake stamp 54e707c102c440b0a0db47fc566ac17b, issued at 2026-12-31 09:34:40 UTC.
');
INSERT INTO "stamps" VALUES(14,'Longtake stamp bd0dfc441d914982bfd1623cfba98637, issued at 2026-12-31 09:34:42 UTC.
');
INSERT INTO "stamps" VALUES(15,'Longtake stamp 66a68cbe7ac54513b85686e1f53e7bbe, issued at 2026-12-31 09:34:43 UTC.
');
INSERT INTO "stamps" VALUES(16,'Longtake stamp 33660d55bd534367be669024fb0c1d5c, issued at 2026-12-31 09:34:44 UTC.
');
INSERT INTO "stamps" VALUES(17,'Longtake stamp b420717103f04b99a587f9c5a7ea6e8f, issued at 2026-12-31 09:34:46 UTC.
');
INSERT INTO "stamps" VALUES(18,'Longtake stamp e00e6e281d0246ffbd14e6e72fa4cdd6, issued at 2026-12-31 09:34:46 UTC.
');
INSERT INTO "stamps" VALUES(19,'Longtake stamp 183fe3b563ec47c1a2e736ede816250e, issued at 2026-12-31 09:34:47 UTC.
');
INSERT INTO "stamps" VALUES(20,'Longtake stamp 7ecd9ad981f8484aa265e9cd3b2136d3, issued at 2026-12-31 09:34:47 UTC.
');
INSERT INTO "stamps" VALUES(21,'Longtake stamp c87a15691d1544898e09aaf50c377414, issued at 2026-12-31 09:34:48 UTC.
');
INSERT INTO "stamps" VALUES(22,'Longtake stamp b2470329c2a64817af6de2aab0b33de7, issued at 2026-12-31 09:34:48 UTC.
');
INSERT INTO "stamps" VALUES(23,'Longtake stamp d9541191e36d4714b9eefd8a8f61c214, issued at 2026-12-31 09:34:49 UTC.
');
INSERT INTO "stamps" VALUES(24,'Longtake stamp 6068ade2a34b4362b486b9c1c6c78bed, issued at 2026-12-31 09:34:49 UTC.
');
INSERT INTO "stamps" VALUES(25,'Longtake stamp 53b1ac39eea1418d8f215e489e1a1b8f, issued at 2026-12-31 09:34:49 UTC.
');
INSERT INTO "stamps" VALUES(26,'Longtake stamp 039f652f1ee14c44b2021a3ab8d426d2, issued at 2026-12-31 09:34:50 UTC.
');
INSERT INTO "stamps" VALUES(27,'Longtake stamp 3457392604794e8ea41d9ff3061321db, issued at 2026-12-31 09:34:50 UTC.
');
INSERT INTO "stamps" VALUES(28,'Longtake stamp bf9d072544114826bb0ae9c18d957e6f, issued at 2026-12-31 09:34:50 UTC.
');
INSERT INTO "stamps" VALUES(29,'Longtake stamp b8deded1a1fa44abb8242c73774699fe, issued at 2026-12-31 09:34:50 UTC.
');
INSERT INTO "stamps" VALUES(30,'Longtake stamp a461daabfe5f4ed0a4bbc47e9163f8c8, issued at 2026-12-31 09:34:51 UTC.
');
INSERT INTO "stamps" VALUES(31,'Longtake stamp 55ebd0527277424d92483a338c866f0c, issued at 2026-12-31 09:34:51 UTC.
');
INSERT INTO "stamps" VALUES(32,'Longtake stamp cf3daaa820234e739b9c239da8a464c6, issued at 2026-12-31 09:34:51 UTC.
');
INSERT INTO "stamps" VALUES(33,'Longtake stamp 903549d0f3714c7f84295986ea6dd753, issued at 2026-12-31 09:34:51 UTC.
');
INSERT INTO "stamps" VALUES(34,'Longtake stamp 9e99df05c3af4eb0b5a9b662385d5875, issued at 2026-12-31 09:34:51 UTC.
');
INSERT INTO "stamps" VALUES(35,'Longtake stamp b6c2252620e741fe96206fce86d23f88, issued at 2026-12-31 09:34:52 UTC.
');
INSERT INTO "stamps" VALUES(36,'Longtake stamp 09978f8f51be446fa12f2dd35c272e23, issued at 2026-12-31 09:34:52 UTC.
');
INSERT INTO "stamps" VALUES(37,'Longtake stamp 4b25907e245f44db9fae235d4404b281, issued at 2026-12-31 09:34:52 UTC.
');
INSERT INTO "stamps" VALUES(38,'Longtake stamp e1b7892536d9461f8c41dc34bf58a33a, issued at 2026-12-31 09:34:52 UTC.
');
CREATE TABLE tallies (
	number INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	model TEXT NOT NULL, 
	label TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	CONSTRAINT pk_tallies PRIMARY KEY (number)
);
INSERT INTO "tallies" VALUES(1,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(2,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(3,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(4,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(5,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(6,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(7,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(8,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(9,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(10,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(11,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(12,'job_ended','film','completed',1);
INSERT INTO "tallies" VALUES(13,'job_ended','demo','completed',1);
INSERT INTO "tallies" VALUES(14,'job_ended','demo','cancelled',1);
CREATE TABLE usage (
	number INTEGER NOT NULL, 
	owner TEXT NOT NULL, 
	day TEXT NOT NULL, 
	model TEXT NOT NULL, 
	user TEXT NOT NULL, 
	gpu_seconds DOUBLE NOT NULL, 
	jobs BIGINT NOT NULL, 
	video_seconds DOUBLE NOT NULL, 
	folded BOOLEAN NOT NULL, 
	CONSTRAINT pk_usage PRIMARY KEY (number)
);
INSERT INTO "usage" VALUES(1,'admin','2026-12-31','demo','',7.27366638999910719576e-01,1,1.8125,1);
INSERT INTO "usage" VALUES(2,'studio','2026-12-31','demo','',2.06616099800021402188e+00,7,3.9375,1);
INSERT INTO "usage" VALUES(3,'studio','2026-12-31','demo','',1.72151536999990639742e-01,0,0.5625,0);
INSERT INTO "usage" VALUES(4,'studio','2026-12-31','demo','',0.0,1,0.0,0);
INSERT INTO "usage" VALUES(5,'studio','2026-12-31','demo','',6.43769719999909284524e-02,0,0.5625,0);
INSERT INTO "usage" VALUES(6,'studio','2026-12-31','demo','',0.0,1,0.0,0);
INSERT INTO "usage" VALUES(7,'studio','2026-12-31','demo','',1.10238679999952182697e-01,0,0.5625,0);
INSERT INTO "usage" VALUES(8,'studio','2026-12-31','demo','',0.0,1,0.0,0);
INSERT INTO "usage" VALUES(9,'admin','2026-12-31','demo','',6.24434929999324594973e-02,0,0.5625,0);
INSERT INTO "usage" VALUES(10,'admin','2026-12-31','demo','',0.0,1,0.0,0);
INSERT INTO "usage" VALUES(11,'admin','2026-12-31','demo','',2.19816003000005366629e-01,0,0.5625,0);
INSERT INTO "usage" VALUES(12,'admin','2026-12-31','demo','',4.95010392000040155835e-01,0,1.0625,0);
INSERT INTO "usage" VALUES(13,'admin','2026-12-31','demo','',0.0,1,0.0,0);
CREATE TABLE webhooks (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	type TEXT NOT NULL, 
	subject_id TEXT NOT NULL, 
	url TEXT NOT NULL, 
	receiver TEXT NOT NULL, 
	status TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	next_try_at DOUBLE, 
	last_error TEXT, 
	created_at DOUBLE NOT NULL, owner TEXT DEFAULT 'admin' NOT NULL, 
	CONSTRAINT pk_webhooks PRIMARY KEY (number), 
	CONSTRAINT uq_webhooks_id UNIQUE (id)
);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	models JSON NOT NULL, 
	seen_at DOUBLE NOT NULL, usage JSON, fault TEXT, free_bytes BIGINT, about JSON, drained BOOLEAN DEFAULT 0 NOT NULL, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('gpu-247cb7-5231@old-host','gpu','{"demo": null}',1.48421369404299712188e+09,'{"busy_seconds": 3.3124951620001184, "busy_share": 0.11508724282953557, "steps": {"demo": [44, 1.0508865440002637]}}',NULL,82097160192,'{"version": "0.1.0", "card": null, "memory_bytes": null, "placement": "resident"}',0);
INSERT INTO "workers" VALUES('control-a0298e-5232@old-host','control','{}',1.48421369276100850102e+09,'{"busy_seconds": 0, "busy_share": 0.0, "steps": {}}',NULL,82097254400,'{"version": "0.1.0", "card": null, "memory_bytes": null, "placement": null}',0);
CREATE INDEX ix_batches_schedule_id ON batches (schedule_id);
CREATE INDEX ix_jobs_batch_id ON jobs (batch_id);
CREATE INDEX ix_jobs_claimed ON jobs (claimed_at) WHERE claimed_at IS NOT NULL;
CREATE INDEX ix_jobs_status ON jobs (status, number);
CREATE INDEX ix_schedule_inputs_key ON schedule_inputs ("key");
CREATE UNIQUE INDEX uq_events_one_ending ON events (job_id) WHERE type IN ('video.completed', 'video.failed', 'video.cancelled');
CREATE INDEX ix_objects_key ON objects ("key");
CREATE INDEX ix_shots_job_id ON shots (job_id);
CREATE INDEX ix_webhooks_next_try_at ON webhooks (next_try_at);
CREATE INDEX ix_webhooks_subject_id ON webhooks (subject_id);
CREATE INDEX ix_batches_closed_at ON batches (closed_at);
CREATE INDEX ix_jobs_ended ON jobs (completed_at) WHERE completed_at IS NOT NULL;
CREATE INDEX ix_jobs_unfinished_in_batch ON jobs (batch_id) WHERE completed_at IS NULL;
CREATE INDEX ix_jobs_urgent ON jobs (stage_model) WHERE completed_at IS NULL AND token IS NULL AND paused = 0 AND priority = 'high';
CREATE INDEX ix_jobs_unclaimed ON jobs (dispatched_at) WHERE token IS NOT NULL AND claimed_at IS NULL;
CREATE INDEX ix_slots_worker ON slots (worker);
CREATE INDEX ix_jobs_films ON jobs (batch_id, number) WHERE kind = 'film';
CREATE INDEX ix_jobs_branches ON jobs (branched_from) WHERE branched_from IS NOT NULL;
CREATE INDEX ix_shots_key ON shots (batch_id, "key");
CREATE INDEX ix_needs_of_job ON needs (needed_id) WHERE met = 0;
CREATE INDEX ix_needs_of_shot ON needs (batch_id, shot) WHERE met = 0;
CREATE INDEX ix_displaced_job_id ON displaced (job_id);
CREATE INDEX ix_jobs_users ON jobs (user, number) WHERE "user" IS NOT NULL;
CREATE INDEX ix_jobs_names ON jobs (name) WHERE "name" IS NOT NULL;
CREATE INDEX ix_jobs_owner ON jobs (owner, number);
CREATE INDEX ix_batches_owner ON batches (owner, number);
CREATE INDEX ix_files_owner ON files (owner, number);
CREATE INDEX ix_webhooks_owner ON webhooks (owner, number);
CREATE INDEX ix_jobs_owner_status ON jobs (owner, status, number);
CREATE INDEX ix_jobs_unfinished ON jobs (stage, stage_model, owner, rank, number) WHERE completed_at IS NULL;
CREATE INDEX ix_jobs_ready ON jobs (stage, stage_model, owner, rank, number) WHERE completed_at IS NULL AND token IS NULL AND paused = 0;
CREATE INDEX ix_schedules_next_run_at ON schedules (next_run_at);
CREATE INDEX ix_events_number ON events (number);
CREATE INDEX ix_usage_owner ON usage (owner, day);
CREATE INDEX ix_usage_unfolded ON usage (owner) WHERE folded = 0;
CREATE INDEX ix_findable_owner ON findable (owner, number);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('discarded',56);
COMMIT;
