BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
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
	created_at DOUBLE NOT NULL, webhook_url TEXT, closed_at DOUBLE, 
	CONSTRAINT pk_batches PRIMARY KEY (number), 
	CONSTRAINT uq_batches_id UNIQUE (id), 
	CONSTRAINT uq_batches_idempotency_key UNIQUE (idempotency_key)
);
INSERT INTO "batches" VALUES(1,'batch_7651565f15f14ae4a429f748eb7af91f','paused',2,1,0,'["Model demo was trained for 64x64; 32x32 may look worse."]',NULL,NULL,'e6983ad2a4857a7a5cc05a5196470474074ef0c94beb8e4eccffec4739abbd01',1.48376637299699044229e+09,NULL,NULL);
CREATE TABLE events (
	job_id TEXT NOT NULL, 
	seq INTEGER NOT NULL, 
	type TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	data JSON NOT NULL, 
	CONSTRAINT pk_events PRIMARY KEY (job_id, seq), 
	CONSTRAINT fk_events_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',1,'video.queued',1.48376635628000211712e+09,'{}');
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',2,'attempt.started',1.48376636057999873163e+09,'{"worker": "gpu-15796@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',3,'segment.committed',1.4837663718719913959e+09,'{"index": 0}');
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',4,'segment.committed',1.48376637205501198763e+09,'{"index": 1}');
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',5,'assembly.started',1.48376637227601265904e+09,'{"worker": "control-15797@old-host"}');
INSERT INTO "events" VALUES('video_60cc0f881f24412eab68351bf4253e4b',6,'video.completed',1.48376637232199907307e+09,'{}');
INSERT INTO "events" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b',1,'video.queued',1.48376637251801490784e+09,'{}');
INSERT INTO "events" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b',2,'attempt.started',1.48376637254199385644e+09,'{"worker": "gpu-15796@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO "events" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b',3,'segment.committed',1.48376637261799430847e+09,'{"index": 0}');
INSERT INTO "events" VALUES('video_066187d422d74e0aa1e1c452850a4d60',1,'video.queued',1483766372.66901,'{}');
INSERT INTO "events" VALUES('video_066187d422d74e0aa1e1c452850a4d60',2,'attempt.started',1.48376637269998931881e+09,'{"worker": "gpu-15796@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO "events" VALUES('video_066187d422d74e0aa1e1c452850a4d60',3,'segment.committed',1.48376637287001466748e+09,'{"index": 0}');
INSERT INTO "events" VALUES('video_61d7d92a7a0d4889b010d8aee8773fec',1,'video.queued',1.48376637299699044229e+09,'{}');
INSERT INTO "events" VALUES('video_f3fb802ff30643d195461347de4d23c9',1,'video.queued',1.48376637299699044229e+09,'{}');
INSERT INTO "events" VALUES('video_55bb416396634dca99fba7ce459428db',1,'video.queued',1.48376637309298658367e+09,'{}');
INSERT INTO "events" VALUES('video_6e6a53f5974c473d95af6116da09d467',1,'video.queued',1.48376637314299631115e+09,'{}');
INSERT INTO "events" VALUES('video_90e1da0bdfed43e8b7b5589b14661502',1,'video.queued',1.48376637318399405476e+09,'{}');
INSERT INTO "events" VALUES('video_62c2c172876d4cfebab76ade3a2f97a2',1,'video.queued',1.48376637322800898556e+09,'{}');
CREATE TABLE files (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	filename TEXT NOT NULL, 
	media JSON NOT NULL, 
	"key" TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	sha256 TEXT NOT NULL, 
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_files PRIMARY KEY (number), 
	CONSTRAINT uq_files_id UNIQUE (id), 
	CONSTRAINT uq_files_key UNIQUE ("key")
);
INSERT INTO "files" VALUES(1,'file_66a14e83e16b42709483099ec99cae55','ball.png','{"type": "image", "width": 64, "height": 64, "seconds": 0, "fps": 0, "start": 0, "last": 0, "sound": false}','a971639fc3ba4b6587f2d52df33ba540/v1/inputs/12a3a3dabdc048d8860ed1675e0d9b2d/input',421,'844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d',1.48376635621100211141e+09);
CREATE TABLE installation (
	id TEXT NOT NULL, 
	reconcile_began_at DOUBLE, 
	reconciled_at DOUBLE, 
	steady_since DOUBLE, 
	CONSTRAINT pk_installation PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES('a971639fc3ba4b6587f2d52df33ba540',1483766371.93902,1.48376637195201516151e+09,1.4837663569969966412e+09);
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
	queue TEXT NOT NULL, 
	broker_priority INTEGER NOT NULL, 
	not_before DOUBLE NOT NULL, 
	token TEXT, 
	dispatched_at DOUBLE, 
	sent_at DOUBLE, 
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
	gpu_seconds DOUBLE NOT NULL, webhook_url TEXT, 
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
INSERT INTO "jobs" VALUES(1,'video_60cc0f881f24412eab68351bf4253e4b','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 29, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a red ball"]], "seeds": [[0, 1]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}','take 1','{"scene": 7}','normal','take-1','e3e647b30fe33ec21c46f21c64e68d446059f83c623c1b5dd9f5adf3acca4688',NULL,NULL,278528.0,'completed',NULL,NULL,NULL,NULL,1.48376635628000211712e+09,1.48376637232099318499e+09,6,'assemble',5,0.0,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL,1,0,0,0,0,0,2,100,NULL,NULL,NULL,4.41208739000103378202e-01,NULL);
INSERT INTO "jobs" VALUES(2,'video_86f2b73fe61b426598c1f3d2b8a5b18b','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d',NULL,NULL,34816.0,'in_progress','waiting',NULL,NULL,NULL,1.48376637251801490784e+09,NULL,3,'assemble',5,0.0,'114c3811-2896-495c-b133-409840ea8838',1.48376637262201762201e+09,1.48376637263601779933e+09,NULL,NULL,NULL,0,NULL,1,1,0,0,0,0,1,99,NULL,NULL,NULL,5.63032689999545254977e-02,NULL);
INSERT INTO "jobs" VALUES(3,'video_066187d422d74e0aa1e1c452850a4d60','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 29, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a red ball"]], "seeds": [[0, 1]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'9b44299e5df5c288817f5381822627d4e9f0788b38a247d543054f81951bac5a',NULL,NULL,278528.0,'in_progress','rendering',NULL,NULL,NULL,1483766372.66901,NULL,3,'gpu.demo',5,0.0,'eaf29fab-bd29-45d9-8518-e04dd99a747d',1.48376637268099927906e+09,1.48376637269399356839e+09,1.48376637269898366926e+09,1.48376637669898366923e+09,'gpu-15796@old-host',0,'preempted',1,1,0,0,0,0,1,58,0,8,1.06147959000054470379e-01,1.26749431999996886588e-01,NULL);
INSERT INTO "jobs" VALUES(4,'video_f3fb802ff30643d195461347de4d23c9','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a yellow ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'','batch_7651565f15f14ae4a429f748eb7af91f',1,34816.0,'queued','paused',NULL,NULL,NULL,1.48376637299699044229e+09,NULL,1,'gpu.demo',5,0.0,NULL,NULL,NULL,NULL,NULL,NULL,1,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
INSERT INTO "jobs" VALUES(5,'video_61d7d92a7a0d4889b010d8aee8773fec','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a green ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'','batch_7651565f15f14ae4a429f748eb7af91f',2,34816.0,'queued','paused',NULL,NULL,NULL,1.48376637299699044229e+09,NULL,1,'gpu.demo',5,0.0,NULL,NULL,NULL,NULL,NULL,NULL,1,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
INSERT INTO "jobs" VALUES(6,'video_55bb416396634dca99fba7ce459428db','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','low',NULL,'9470077921cb8b41775583222dd8f6eda57ab38aa63216a083165582191ebb00',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48376637309298658367e+09,NULL,1,'gpu.demo',8,0.0,'3bb6db11-dc82-463a-be15-d4757cd293ad',1.48376637310501623156e+09,1.48376637311599898338e+09,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
INSERT INTO "jobs" VALUES(7,'video_6e6a53f5974c473d95af6116da09d467','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": {"item": {"key": "a971639fc3ba4b6587f2d52df33ba540/v1/inputs/12a3a3dabdc048d8860ed1675e0d9b2d/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'179dc5b5826efdff07ba5b4b43fb57a84fbb0c638358edd595921d905fbe44f5',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48376637314299631115e+09,NULL,1,'gpu.demo',5,0.0,'5cc50426-ddc4-432d-a297-b6388fc5a25d',1.4837663731499969959e+09,1.48376637315397906305e+09,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
INSERT INTO "jobs" VALUES(8,'video_90e1da0bdfed43e8b7b5589b14661502','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','high',NULL,'f5de3461bee58acbf7657c3a8f099c146e3c66321e0d83b48be654be2b584d84',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48376637318399405476e+09,NULL,1,'gpu.demo',2,0.0,'65df4fef-32c0-4820-aeff-c04e54f7ed5c',1.48376637319200038907e+09,1.48376637319598245626e+09,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
INSERT INTO "jobs" VALUES(9,'video_62c2c172876d4cfebab76ade3a2f97a2','{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}',NULL,'{}','normal',NULL,'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d',NULL,NULL,34816.0,'queued','waiting',NULL,NULL,NULL,1.48376637322800898556e+09,NULL,1,'gpu.demo',5,0.0,'d799dac7-9c35-4553-ac33-47259eb8dff3',1.4837663732369809151e+09,1.48376637325001573559e+09,NULL,NULL,NULL,0,NULL,0,0,0,0,0,0,0,0,NULL,NULL,NULL,0.0,NULL);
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
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','segment',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/e77c67aa-9871-4353-a63f-36e1e9ad9d3b/segment-000000.mp4',2599,'a217f48993d0c11095f00488ecb7b02efa2209b0257252ef218ff4d517b8c698');
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','carry',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/e77c67aa-9871-4353-a63f-36e1e9ad9d3b/carry-000000.safetensors',15496,'086d40de2134d279b0758e8509b7af57e05693da15c092a8834df32f8a1d49e4');
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','thumbnail',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/e77c67aa-9871-4353-a63f-36e1e9ad9d3b/thumbnail.webp',174,'3ba9991ab8e3b1b7516c7cf201ac173076370e2be4953f6c44f07e82ff572047');
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','segment',1,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/e77c67aa-9871-4353-a63f-36e1e9ad9d3b/segment-000001.mp4',2762,'322d5948e70f6c6c72c7444834bb31416dfdd81ee8de896c0fa0323fcf1d5438');
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','carry',1,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/e77c67aa-9871-4353-a63f-36e1e9ad9d3b/carry-000001.safetensors',15496,'6c9fcc3ff132247fcf3f2cd683b9ca283615255f097f0c0fff254dc85e8a4757');
INSERT INTO "objects" VALUES('video_60cc0f881f24412eab68351bf4253e4b','video',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_60cc0f881f24412eab68351bf4253e4b/91e97bcc-e1e3-4276-972d-32da6cbc8186/video.mp4',4504,'7d0c6e7d7dacc52c11b849fbfd8b8b5ab176ce01bf326e3344e11489c54220e3');
INSERT INTO "objects" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b','segment',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_86f2b73fe61b426598c1f3d2b8a5b18b/58b76ee4-48e8-4f82-acbf-b234a496f947/segment-000000.mp4',1847,'ebd5c9631870140ad2651912497a12ad94b95c4eae2a599aa0408127571ed9af');
INSERT INTO "objects" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b','carry',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_86f2b73fe61b426598c1f3d2b8a5b18b/58b76ee4-48e8-4f82-acbf-b234a496f947/carry-000000.safetensors',15496,'ee5cc921efb600b058d439d20ab05c6bf61471f985a1204af4d8cfd6806a0e67');
INSERT INTO "objects" VALUES('video_86f2b73fe61b426598c1f3d2b8a5b18b','thumbnail',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_86f2b73fe61b426598c1f3d2b8a5b18b/58b76ee4-48e8-4f82-acbf-b234a496f947/thumbnail.webp',66,'5f8074640f0a0817e58775a1db4b765657901880297576fd87b4ecd76e4b211d');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','segment',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/segment-000000.mp4',2599,'a217f48993d0c11095f00488ecb7b02efa2209b0257252ef218ff4d517b8c698');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','carry',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/carry-000000.safetensors',15496,'086d40de2134d279b0758e8509b7af57e05693da15c092a8834df32f8a1d49e4');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','thumbnail',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/thumbnail.webp',174,'3ba9991ab8e3b1b7516c7cf201ac173076370e2be4953f6c44f07e82ff572047');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','checkpoint',1,0,'d10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c','a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/checkpoint-000001-000000.safetensors',1408,'f9c5a6bde8dd2467139a7077250330615b4517a210fa39ea119de4345c721030');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','checkpoint',1,1,'d10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c','a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/checkpoint-000001-000001.safetensors',1408,'35f621cc964f5359fef17118a978489ed5ceba4c2a177ebac5f96869e2f87449');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','checkpoint',1,2,'d10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c','a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/checkpoint-000001-000002.safetensors',1408,'124b84cee17830f50fda68b4cd55f4adf6408ebfeced1734242a60e5f65a2138');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','checkpoint',1,3,'d10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c','a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/checkpoint-000001-000003.safetensors',1408,'a2e251e17584ab4bb045266485cbfd4801fce48f808f204603468726760dbdf9');
INSERT INTO "objects" VALUES('video_066187d422d74e0aa1e1c452850a4d60','checkpoint',1,4,'d10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c','a971639fc3ba4b6587f2d52df33ba540/v1/video_066187d422d74e0aa1e1c452850a4d60/eaf29fab-bd29-45d9-8518-e04dd99a747d/checkpoint-000001-000004.safetensors',1408,'16200da2d600f9c4a29abb15291837e69a09114c722293db8e978c12acd59d90');
INSERT INTO "objects" VALUES('video_6e6a53f5974c473d95af6116da09d467','input',0,0,NULL,'a971639fc3ba4b6587f2d52df33ba540/v1/inputs/12a3a3dabdc048d8860ed1675e0d9b2d/input',421,'844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d');
CREATE TABLE schedule_inputs (
	schedule_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	CONSTRAINT pk_schedule_inputs PRIMARY KEY (schedule_id, "key"), 
	CONSTRAINT fk_schedule_inputs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE CASCADE
);
INSERT INTO "schedule_inputs" VALUES('schedule_afc967ba56a8453e9a643aa58319fde4','a971639fc3ba4b6587f2d52df33ba540/v1/inputs/12a3a3dabdc048d8860ed1675e0d9b2d/input');
CREATE TABLE schedule_runs (
	schedule_id TEXT NOT NULL, 
	due_at DOUBLE NOT NULL, 
	status TEXT NOT NULL, 
	message TEXT, 
	batch_id TEXT, 
	CONSTRAINT pk_schedule_runs PRIMARY KEY (schedule_id, due_at), 
	CONSTRAINT fk_schedule_runs_schedule_id FOREIGN KEY(schedule_id) REFERENCES schedules (id) ON DELETE CASCADE
);
CREATE TABLE schedules (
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
	CONSTRAINT pk_schedules PRIMARY KEY (number), 
	CONSTRAINT uq_schedules_id UNIQUE (id), 
	CONSTRAINT uq_schedules_name UNIQUE (name)
);
INSERT INTO "schedules" VALUES(1,'schedule_afc967ba56a8453e9a643aa58319fde4','nightly','0 18 * * 1-5','UTC','skip','skip',1483984800.0,'{"format_version": 1, "batch": {"name": null, "jobs": [{"prompt": "a blue ball", "seed": 2, "size": "32x32", "num_frames": 9, "num_inference_steps": 2, "input_reference": "file_66a14e83e16b42709483099ec99cae55"}], "defaults": {}, "sweep": {}, "origin": {"lines": [], "columns": {}, "warnings": []}, "webhook_url": null, "dry_run": false}, "default_model": "demo", "inputs": {"file_66a14e83e16b42709483099ec99cae55": {"item": {"key": "a971639fc3ba4b6587f2d52df33ba540/v1/inputs/12a3a3dabdc048d8860ed1675e0d9b2d/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}}}',1,1.48376637330199766156e+09);
CREATE TABLE shots (
	batch_id TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	job_id TEXT, 
	CONSTRAINT pk_shots PRIMARY KEY (batch_id, position), 
	CONSTRAINT fk_shots_batch_id FOREIGN KEY(batch_id) REFERENCES batches (id), 
	CONSTRAINT fk_shots_job_id FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE SET NULL
);
INSERT INTO "shots" VALUES('batch_7651565f15f14ae4a429f748eb7af91f',1,'video_f3fb802ff30643d195461347de4d23c9');
INSERT INTO "shots" VALUES('batch_7651565f15f14ae4a429f748eb7af91f',2,'video_61d7d92a7a0d4889b010d8aee8773fec');
CREATE TABLE speeds (
	queue TEXT NOT NULL, 
	seconds_per_work DOUBLE NOT NULL, 
	CONSTRAINT pk_speeds PRIMARY KEY (queue)
);
INSERT INTO "speeds" VALUES('gpu.demo',1.34720732076388551696e-06);
CREATE TABLE tallies (
	number INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	model TEXT NOT NULL, 
	label TEXT NOT NULL, 
	amount BIGINT NOT NULL, 
	CONSTRAINT pk_tallies PRIMARY KEY (number)
);
INSERT INTO "tallies" VALUES(1,'job_ended','demo','completed',1);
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
	created_at DOUBLE NOT NULL, 
	CONSTRAINT pk_webhooks PRIMARY KEY (number), 
	CONSTRAINT uq_webhooks_id UNIQUE (id)
);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	role TEXT NOT NULL, 
	models JSON NOT NULL, 
	seen_at DOUBLE NOT NULL, usage JSON, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('gpu-15796@old-host','gpu','{"demo": null}',1.48376637243300223351e+09,'{"busy_seconds": 0.38339267299988933, "busy_share": 0.02143431070471888, "steps": {"demo": [16, 0.23738292000030015]}}');
INSERT INTO "workers" VALUES('control-15797@old-host','control','{}',1.48376637235201311107e+09,'{"busy_seconds": 0, "busy_share": 0.0, "steps": {}}');
CREATE INDEX ix_batches_schedule_id ON batches (schedule_id);
CREATE INDEX ix_schedules_next_run_at ON schedules (next_run_at);
CREATE INDEX ix_jobs_batch_id ON jobs (batch_id);
CREATE INDEX ix_jobs_claimed ON jobs (claimed_at) WHERE claimed_at IS NOT NULL;
CREATE INDEX ix_jobs_status ON jobs (status, number);
CREATE INDEX ix_jobs_unconfirmed ON jobs (number) WHERE token IS NOT NULL AND sent_at IS NULL;
CREATE INDEX ix_jobs_unfinished ON jobs (queue, broker_priority, number) WHERE completed_at IS NULL;
CREATE INDEX ix_schedule_inputs_key ON schedule_inputs ("key");
CREATE UNIQUE INDEX uq_events_one_ending ON events (job_id) WHERE type IN ('video.completed', 'video.failed', 'video.cancelled');
CREATE INDEX ix_objects_key ON objects ("key");
CREATE INDEX ix_shots_job_id ON shots (job_id);
CREATE INDEX ix_webhooks_next_try_at ON webhooks (next_try_at);
CREATE INDEX ix_webhooks_subject_id ON webhooks (subject_id);
CREATE INDEX ix_batches_closed_at ON batches (closed_at);
CREATE INDEX ix_jobs_ended ON jobs (completed_at) WHERE completed_at IS NOT NULL;
CREATE INDEX ix_jobs_unfinished_in_batch ON jobs (batch_id) WHERE completed_at IS NULL;
CREATE INDEX ix_jobs_dispatchable ON jobs (broker_priority, number) WHERE completed_at IS NULL AND token IS NULL AND paused = 0;
CREATE INDEX ix_jobs_in_broker ON jobs (queue, broker_priority, sent_at) WHERE token IS NOT NULL AND claimed_at IS NULL;
COMMIT;
