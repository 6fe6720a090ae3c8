SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.batches (
    number bigint NOT NULL,
    id text NOT NULL,
    name text,
    total integer NOT NULL,
    paused boolean NOT NULL,
    cancelled boolean NOT NULL,
    warnings json NOT NULL,
    schedule_id text,
    idempotency_key text,
    request_digest text NOT NULL,
    created_at double precision NOT NULL,
    webhook_url text,
    closed_at double precision
);
CREATE SEQUENCE public.batches_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.batches_number_seq OWNED BY public.batches.number;
CREATE TABLE public.events (
    job_id text NOT NULL,
    seq integer NOT NULL,
    type text NOT NULL,
    created_at double precision NOT NULL,
    data json NOT NULL
);
CREATE TABLE public.files (
    number bigint NOT NULL,
    id text NOT NULL,
    filename text NOT NULL,
    media json NOT NULL,
    key text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE public.files_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.files_number_seq OWNED BY public.files.number;
CREATE TABLE public.installation (
    id text NOT NULL,
    reconcile_began_at double precision,
    reconciled_at double precision,
    steady_since double precision
);
CREATE TABLE public.jobs (
    number bigint NOT NULL,
    id text NOT NULL,
    plan json NOT NULL,
    name text,
    metadata json NOT NULL,
    priority text NOT NULL,
    idempotency_key text,
    request_digest text NOT NULL,
    batch_id text,
    "position" integer,
    work double precision NOT NULL,
    status text NOT NULL,
    phase text,
    wait_reason text,
    error_code text,
    error_message text,
    created_at double precision NOT NULL,
    completed_at double precision,
    last_event integer NOT NULL,
    queue text NOT NULL,
    broker_priority integer NOT NULL,
    not_before double precision NOT NULL,
    token text,
    dispatched_at double precision,
    sent_at double precision,
    claimed_at double precision,
    lease_expires_at double precision,
    worker text,
    paused boolean NOT NULL,
    yield_reason text,
    attempts integer NOT NULL,
    progressed boolean NOT NULL,
    crashes integer NOT NULL,
    waits integer NOT NULL,
    rewinds integer NOT NULL,
    low_memory boolean NOT NULL,
    segments_done integer NOT NULL,
    progress integer NOT NULL,
    segment integer,
    step integer,
    eta_seconds double precision,
    gpu_seconds double precision NOT NULL,
    webhook_url text,
    CONSTRAINT ck_jobs_ended_when_terminal CHECK (((status = ANY (ARRAY['queued'::text, 'in_progress'::text])) = (completed_at IS NULL))),
    CONSTRAINT ck_jobs_lease_needs_token CHECK (((lease_expires_at IS NULL) OR (token IS NOT NULL))),
    CONSTRAINT ck_jobs_no_token_when_ended CHECK (((completed_at IS NULL) OR (token IS NULL))),
    CONSTRAINT ck_jobs_status CHECK ((status = ANY (ARRAY['queued'::text, 'in_progress'::text, 'completed'::text, 'failed'::text, 'cancelled'::text])))
);
CREATE SEQUENCE public.jobs_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.jobs_number_seq OWNED BY public.jobs.number;
CREATE TABLE public.objects (
    job_id text NOT NULL,
    kind text NOT NULL,
    segment integer NOT NULL,
    part integer NOT NULL,
    fingerprint text,
    key text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL
);
CREATE TABLE public.schedule_inputs (
    schedule_id text NOT NULL,
    key text NOT NULL
);
CREATE TABLE public.schedule_runs (
    schedule_id text NOT NULL,
    due_at double precision NOT NULL,
    status text NOT NULL,
    message text,
    batch_id text
);
CREATE TABLE public.schedules (
    number bigint NOT NULL,
    id text NOT NULL,
    name text NOT NULL,
    cron text NOT NULL,
    timezone text NOT NULL,
    catch_up text NOT NULL,
    overlap text NOT NULL,
    next_run_at double precision,
    snapshot json NOT NULL,
    version bigint NOT NULL,
    created_at double precision NOT NULL
);
CREATE SEQUENCE public.schedules_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.schedules_number_seq OWNED BY public.schedules.number;
CREATE TABLE public.shots (
    batch_id text NOT NULL,
    "position" integer NOT NULL,
    job_id text
);
CREATE TABLE public.speeds (
    queue text NOT NULL,
    seconds_per_work double precision NOT NULL
);
CREATE TABLE public.tallies (
    number bigint NOT NULL,
    name text NOT NULL,
    model text NOT NULL,
    label text NOT NULL,
    amount bigint NOT NULL
);
CREATE SEQUENCE public.tallies_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.tallies_number_seq OWNED BY public.tallies.number;
CREATE TABLE public.webhooks (
    number bigint NOT NULL,
    id text NOT NULL,
    type text NOT NULL,
    subject_id text NOT NULL,
    url text NOT NULL,
    receiver text NOT NULL,
    status text NOT NULL,
    tries integer NOT NULL,
    next_try_at double precision,
    last_error text,
    created_at double precision NOT NULL
);
CREATE SEQUENCE public.webhooks_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.webhooks_number_seq OWNED BY public.webhooks.number;
CREATE TABLE public.workers (
    name text NOT NULL,
    role text NOT NULL,
    models json NOT NULL,
    seen_at double precision NOT NULL,
    usage json
);
ALTER TABLE ONLY public.batches ALTER COLUMN number SET DEFAULT nextval('public.batches_number_seq'::regclass);
ALTER TABLE ONLY public.files ALTER COLUMN number SET DEFAULT nextval('public.files_number_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN number SET DEFAULT nextval('public.jobs_number_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN number SET DEFAULT nextval('public.schedules_number_seq'::regclass);
ALTER TABLE ONLY public.tallies ALTER COLUMN number SET DEFAULT nextval('public.tallies_number_seq'::regclass);
ALTER TABLE ONLY public.webhooks ALTER COLUMN number SET DEFAULT nextval('public.webhooks_number_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0003');
INSERT INTO public.batches VALUES (1, 'batch_6b891ab586254594b9ec1a3f5cfcc529', 'paused', 2, true, false, '["Model demo was trained for 64x64; 32x32 may look worse."]', NULL, NULL, 'e6983ad2a4857a7a5cc05a5196470474074ef0c94beb8e4eccffec4739abbd01', 1483766417.907588, NULL, NULL);
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 1, 'video.queued', 1483766393.655403, '{}');
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 2, 'attempt.started', 1483766396.796754, '{"worker": "gpu-15928@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 3, 'segment.committed', 1483766415.100193, '{"index": 0}');
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 4, 'segment.committed', 1483766415.560383, '{"index": 1}');
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 5, 'assembly.started', 1483766415.990562, '{"worker": "control-15929@old-host"}');
INSERT INTO public.events VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 6, 'video.completed', 1483766416.091515, '{}');
INSERT INTO public.events VALUES ('video_790213abdf294b3baa11e33a37d1c094', 1, 'video.queued', 1483766416.291848, '{}');
INSERT INTO public.events VALUES ('video_790213abdf294b3baa11e33a37d1c094', 2, 'attempt.started', 1483766416.391034, '{"worker": "gpu-15928@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO public.events VALUES ('video_790213abdf294b3baa11e33a37d1c094', 3, 'segment.committed', 1483766416.60645, '{"index": 0}');
INSERT INTO public.events VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 1, 'video.queued', 1483766416.717462, '{}');
INSERT INTO public.events VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 2, 'attempt.started', 1483766416.818985, '{"worker": "gpu-15928@old-host", "attempt": 1, "from_segment": 0}');
INSERT INTO public.events VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 3, 'segment.committed', 1483766417.504329, '{"index": 0}');
INSERT INTO public.events VALUES ('video_bd496d4c385a4826888befb8c0951d15', 1, 'video.queued', 1483766417.914342, '{}');
INSERT INTO public.events VALUES ('video_fd17a1f33fb2436ca86656601a265649', 1, 'video.queued', 1483766417.914342, '{}');
INSERT INTO public.events VALUES ('video_60951f87fec348798d7a6507e58f713d', 1, 'video.queued', 1483766418.216329, '{}');
INSERT INTO public.events VALUES ('video_0854187c8e4c46e49c5aae8f8050c2bc', 1, 'video.queued', 1483766418.315029, '{}');
INSERT INTO public.events VALUES ('video_282212ac594e423eb494d7758e2b69d1', 1, 'video.queued', 1483766418.41414, '{}');
INSERT INTO public.events VALUES ('video_4d5ae513050349cfbc010cd9bf191f46', 1, 'video.queued', 1483766418.510866, '{}');
INSERT INTO public.files VALUES (1, 'file_c76c9b9942a34fdca624e14d4db34ffb', 'ball.png', '{"type": "image", "width": 64, "height": 64, "seconds": 0, "fps": 0, "start": 0, "last": 0, "sound": false}', '57a71f8cf3df4a72b686deccdf1efe20/v1/inputs/e2bede854470452783561b320fd7735e/input', 421, '844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d', 1483766393.56529);
INSERT INTO public.installation VALUES ('57a71f8cf3df4a72b686deccdf1efe20', 1483766416.023037, 1483766416.11073, 1483766393.612763);
INSERT INTO public.jobs VALUES (1, 'video_5c7684a57d87439f97eb77a304aaa50c', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 29, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a red ball"]], "seeds": [[0, 1]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', 'take 1', '{"scene": 7}', 'normal', 'take-1', 'e3e647b30fe33ec21c46f21c64e68d446059f83c623c1b5dd9f5adf3acca4688', NULL, NULL, 278528, 'completed', NULL, NULL, NULL, NULL, 1483766393.655403, 1483766416.082624, 6, 'assemble', 5, 0, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 2, 100, NULL, NULL, NULL, 0.8666814250000243, NULL);
INSERT INTO public.jobs VALUES (4, 'video_bd496d4c385a4826888befb8c0951d15', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a yellow ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, '', 'batch_6b891ab586254594b9ec1a3f5cfcc529', 1, 34816, 'queued', 'paused', NULL, NULL, NULL, 1483766417.914342, NULL, 1, 'gpu.demo', 5, 0, NULL, NULL, NULL, NULL, NULL, NULL, true, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (5, 'video_fd17a1f33fb2436ca86656601a265649', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a green ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, '', 'batch_6b891ab586254594b9ec1a3f5cfcc529', 2, 34816, 'queued', 'paused', NULL, NULL, NULL, 1483766417.914342, NULL, 1, 'gpu.demo', 5, 0, NULL, NULL, NULL, NULL, NULL, NULL, true, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (2, 'video_790213abdf294b3baa11e33a37d1c094', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, 'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d', NULL, NULL, 34816, 'in_progress', 'waiting', NULL, NULL, NULL, 1483766416.291848, NULL, 3, 'assemble', 5, 0, '1619f2c9-e999-4622-afc1-4fb681967a2f', 1483766416.671979, 1483766416.719984, NULL, NULL, NULL, false, NULL, 1, true, 0, 0, 0, false, 1, 99, NULL, NULL, NULL, 0.10680506100015918, NULL);
INSERT INTO public.jobs VALUES (6, 'video_60951f87fec348798d7a6507e58f713d', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'low', NULL, '9470077921cb8b41775583222dd8f6eda57ab38aa63216a083165582191ebb00', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1483766418.216329, NULL, 1, 'gpu.demo', 8, 0, '63fa98da-b878-41b1-8bff-5866d5038a64', 1483766418.244523, 1483766418.267965, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (7, 'video_0854187c8e4c46e49c5aae8f8050c2bc', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": {"item": {"key": "57a71f8cf3df4a72b686deccdf1efe20/v1/inputs/e2bede854470452783561b320fd7735e/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, '421440b05ea2736be5b62f8aa077cd53b0e015b77360c23799ba45b9ca72a2ca', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1483766418.315029, NULL, 1, 'gpu.demo', 5, 0, '541af1d3-8e76-407a-a456-4de2fb3dc4ad', 1483766418.360567, 1483766418.368143, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (8, 'video_282212ac594e423eb494d7758e2b69d1', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'high', NULL, 'f5de3461bee58acbf7657c3a8f099c146e3c66321e0d83b48be654be2b584d84', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1483766418.41414, NULL, 1, 'gpu.demo', 2, 0, '0d084202-ca40-4441-9bc1-c16f4f1e2db4', 1483766418.449542, 1483766418.4624941, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (9, 'video_4d5ae513050349cfbc010cd9bf191f46', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 9, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a blue ball"]], "seeds": [[0, 2]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 2, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, 'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1483766418.510866, NULL, 1, 'gpu.demo', 5, 0, '91068329-2f7d-4098-984a-86b3337b331c', 1483766418.580397, 1483766418.596913, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL);
INSERT INTO public.jobs VALUES (3, 'video_bffdbc447dbc4814be2cf1a6add6585a', '{"format_version": 1, "model": "demo", "family": "ltx", "width": 32, "height": 32, "num_frames": 29, "segment_frames": 17, "min_segment_frames": 17, "frame_grid": 4, "overlap": 5, "prompts": [[0, "a red ball"]], "seeds": [[0, 1]], "joints": [], "sampling": {"width": 32, "height": 32, "fps": 16, "num_inference_steps": 8, "guidance_scale": 1.0, "guidance_scale_2": null, "flow_shift": null, "negative_prompt": "", "max_prompt_tokens": 32, "options": {"even_timesteps": true, "image_cond_noise_scale": 0}, "strength": null, "lora": null, "color_anchor": false}, "inputs": {"start": null, "source": null, "references": []}, "origin": null, "warnings": ["Model demo was trained for 64x64; 32x32 may look worse."]}', NULL, '{}', 'normal', NULL, '9b44299e5df5c288817f5381822627d4e9f0788b38a247d543054f81951bac5a', NULL, NULL, 278528, 'in_progress', 'rendering', NULL, NULL, NULL, 1483766416.717462, NULL, 3, 'gpu.demo', 5, 0, '436877fe-6b81-4c55-b868-dcc277458806', 1483766416.770779, 1483766416.7843451, 1483766416.811713, 1483766421.523563, 'gpu-15928@old-host', false, 'preempted', 1, true, 0, 0, 0, false, 1, 58, 0, 8, 0.442426881000074, 0.5272626789999322, NULL);
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'segment', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/8597be78-308d-4876-919b-2aa71851a776/segment-000000.mp4', 2599, 'a217f48993d0c11095f00488ecb7b02efa2209b0257252ef218ff4d517b8c698');
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'carry', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/8597be78-308d-4876-919b-2aa71851a776/carry-000000.safetensors', 15496, '086d40de2134d279b0758e8509b7af57e05693da15c092a8834df32f8a1d49e4');
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'thumbnail', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/8597be78-308d-4876-919b-2aa71851a776/thumbnail.webp', 174, '3ba9991ab8e3b1b7516c7cf201ac173076370e2be4953f6c44f07e82ff572047');
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'segment', 1, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/8597be78-308d-4876-919b-2aa71851a776/segment-000001.mp4', 2762, '322d5948e70f6c6c72c7444834bb31416dfdd81ee8de896c0fa0323fcf1d5438');
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'carry', 1, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/8597be78-308d-4876-919b-2aa71851a776/carry-000001.safetensors', 15496, '6c9fcc3ff132247fcf3f2cd683b9ca283615255f097f0c0fff254dc85e8a4757');
INSERT INTO public.objects VALUES ('video_5c7684a57d87439f97eb77a304aaa50c', 'video', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_5c7684a57d87439f97eb77a304aaa50c/3335cd16-2399-460c-8d45-4b7ef61a87b2/video.mp4', 4504, '7d0c6e7d7dacc52c11b849fbfd8b8b5ab176ce01bf326e3344e11489c54220e3');
INSERT INTO public.objects VALUES ('video_790213abdf294b3baa11e33a37d1c094', 'segment', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_790213abdf294b3baa11e33a37d1c094/1290f0ce-d126-4f14-b847-e60fb75bce8f/segment-000000.mp4', 1847, 'ebd5c9631870140ad2651912497a12ad94b95c4eae2a599aa0408127571ed9af');
INSERT INTO public.objects VALUES ('video_790213abdf294b3baa11e33a37d1c094', 'carry', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_790213abdf294b3baa11e33a37d1c094/1290f0ce-d126-4f14-b847-e60fb75bce8f/carry-000000.safetensors', 15496, 'ee5cc921efb600b058d439d20ab05c6bf61471f985a1204af4d8cfd6806a0e67');
INSERT INTO public.objects VALUES ('video_790213abdf294b3baa11e33a37d1c094', 'thumbnail', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_790213abdf294b3baa11e33a37d1c094/1290f0ce-d126-4f14-b847-e60fb75bce8f/thumbnail.webp', 66, '5f8074640f0a0817e58775a1db4b765657901880297576fd87b4ecd76e4b211d');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'segment', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/segment-000000.mp4', 2599, 'a217f48993d0c11095f00488ecb7b02efa2209b0257252ef218ff4d517b8c698');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'carry', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/carry-000000.safetensors', 15496, '086d40de2134d279b0758e8509b7af57e05693da15c092a8834df32f8a1d49e4');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'thumbnail', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/thumbnail.webp', 174, '3ba9991ab8e3b1b7516c7cf201ac173076370e2be4953f6c44f07e82ff572047');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'checkpoint', 1, 0, 'd10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c', '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/checkpoint-000001-000000.safetensors', 1408, 'f9c5a6bde8dd2467139a7077250330615b4517a210fa39ea119de4345c721030');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'checkpoint', 1, 1, 'd10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c', '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/checkpoint-000001-000001.safetensors', 1408, '35f621cc964f5359fef17118a978489ed5ceba4c2a177ebac5f96869e2f87449');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'checkpoint', 1, 2, 'd10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c', '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/checkpoint-000001-000002.safetensors', 1408, '124b84cee17830f50fda68b4cd55f4adf6408ebfeced1734242a60e5f65a2138');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'checkpoint', 1, 3, 'd10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c', '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/checkpoint-000001-000003.safetensors', 1408, 'a2e251e17584ab4bb045266485cbfd4801fce48f808f204603468726760dbdf9');
INSERT INTO public.objects VALUES ('video_bffdbc447dbc4814be2cf1a6add6585a', 'checkpoint', 1, 4, 'd10b1424871472e43cd7120bc7c1d3bfc9e7c10bbdefc8347291131d91886a7c', '57a71f8cf3df4a72b686deccdf1efe20/v1/video_bffdbc447dbc4814be2cf1a6add6585a/436877fe-6b81-4c55-b868-dcc277458806/checkpoint-000001-000004.safetensors', 1408, '16200da2d600f9c4a29abb15291837e69a09114c722293db8e978c12acd59d90');
INSERT INTO public.objects VALUES ('video_0854187c8e4c46e49c5aae8f8050c2bc', 'input', 0, 0, NULL, '57a71f8cf3df4a72b686deccdf1efe20/v1/inputs/e2bede854470452783561b320fd7735e/input', 421, '844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d');
INSERT INTO public.schedule_inputs VALUES ('schedule_986fb1a5fdbc4600855cc28d299302d8', '57a71f8cf3df4a72b686deccdf1efe20/v1/inputs/e2bede854470452783561b320fd7735e/input');
INSERT INTO public.schedules VALUES (1, 'schedule_986fb1a5fdbc4600855cc28d299302d8', 'nightly', '0 18 * * 1-5', 'UTC', 'skip', 'skip', 1483984800, '{"format_version": 1, "batch": {"name": null, "jobs": [{"prompt": "a blue ball", "seed": 2, "size": "32x32", "num_frames": 9, "num_inference_steps": 2, "input_reference": "file_c76c9b9942a34fdca624e14d4db34ffb"}], "defaults": {}, "sweep": {}, "origin": {"lines": [], "columns": {}, "warnings": []}, "webhook_url": null, "dry_run": false}, "default_model": "demo", "inputs": {"file_c76c9b9942a34fdca624e14d4db34ffb": {"item": {"key": "57a71f8cf3df4a72b686deccdf1efe20/v1/inputs/e2bede854470452783561b320fd7735e/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}}}', 1, 1483766418.678502);
INSERT INTO public.shots VALUES ('batch_6b891ab586254594b9ec1a3f5cfcc529', 1, 'video_bd496d4c385a4826888befb8c0951d15');
INSERT INTO public.shots VALUES ('batch_6b891ab586254594b9ec1a3f5cfcc529', 2, 'video_fd17a1f33fb2436ca86656601a265649');
INSERT INTO public.speeds VALUES ('gpu.demo', 3.0803779452992946e-06);
INSERT INTO public.tallies VALUES (1, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.workers VALUES ('control-15929@old-host', 'control', '{}', 1483766416.122353, '{"busy_seconds": 0, "busy_share": 0.0, "steps": {}}');
INSERT INTO public.workers VALUES ('gpu-15928@old-host', 'gpu', '{"demo": null}', 1483766417.41143, '{"busy_seconds": 0.878586559000496, "busy_share": 0.03309375246814183, "steps": {"demo": [18, 0.39927534399998876]}}');
SELECT pg_catalog.setval('public.batches_number_seq', 1, true);
SELECT pg_catalog.setval('public.files_number_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 9, true);
SELECT pg_catalog.setval('public.schedules_number_seq', 1, true);
SELECT pg_catalog.setval('public.tallies_number_seq', 1, true);
SELECT pg_catalog.setval('public.webhooks_number_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT pk_batches PRIMARY KEY (number);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (job_id, seq);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT pk_files PRIMARY KEY (number);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT pk_installation PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (number);
ALTER TABLE ONLY public.objects
    ADD CONSTRAINT pk_objects PRIMARY KEY (job_id, kind, segment, part);
ALTER TABLE ONLY public.schedule_inputs
    ADD CONSTRAINT pk_schedule_inputs PRIMARY KEY (schedule_id, key);
ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT pk_schedule_runs PRIMARY KEY (schedule_id, due_at);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (number);
ALTER TABLE ONLY public.shots
    ADD CONSTRAINT pk_shots PRIMARY KEY (batch_id, "position");
ALTER TABLE ONLY public.speeds
    ADD CONSTRAINT pk_speeds PRIMARY KEY (queue);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT pk_tallies PRIMARY KEY (number);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT pk_webhooks PRIMARY KEY (number);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT uq_batches_id UNIQUE (id);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT uq_batches_idempotency_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT uq_files_id UNIQUE (id);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT uq_files_key UNIQUE (key);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_id UNIQUE (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_idempotency_key UNIQUE (idempotency_key);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT uq_jobs_token UNIQUE (token);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT uq_schedules_id UNIQUE (id);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT uq_schedules_name UNIQUE (name);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT uq_webhooks_id UNIQUE (id);
CREATE INDEX ix_batches_closed_at ON public.batches USING btree (closed_at);
CREATE INDEX ix_batches_schedule_id ON public.batches USING btree (schedule_id);
CREATE INDEX ix_jobs_batch_id ON public.jobs USING btree (batch_id);
CREATE INDEX ix_jobs_claimed ON public.jobs USING btree (claimed_at) WHERE (claimed_at IS NOT NULL);
CREATE INDEX ix_jobs_dispatchable ON public.jobs USING btree (broker_priority, number) WHERE ((completed_at IS NULL) AND (token IS NULL) AND (NOT paused));
CREATE INDEX ix_jobs_ended ON public.jobs USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX ix_jobs_in_broker ON public.jobs USING btree (queue, broker_priority, sent_at) WHERE ((token IS NOT NULL) AND (claimed_at IS NULL));
CREATE INDEX ix_jobs_status ON public.jobs USING btree (status, number);
CREATE INDEX ix_jobs_unconfirmed ON public.jobs USING btree (number) WHERE ((token IS NOT NULL) AND (sent_at IS NULL));
CREATE INDEX ix_jobs_unfinished ON public.jobs USING btree (queue, broker_priority, number) WHERE (completed_at IS NULL);
CREATE INDEX ix_jobs_unfinished_in_batch ON public.jobs USING btree (batch_id) WHERE (completed_at IS NULL);
CREATE INDEX ix_objects_key ON public.objects USING btree (key);
CREATE INDEX ix_schedule_inputs_key ON public.schedule_inputs USING btree (key);
CREATE INDEX ix_schedules_next_run_at ON public.schedules USING btree (next_run_at);
CREATE INDEX ix_shots_job_id ON public.shots USING btree (job_id);
CREATE INDEX ix_webhooks_next_try_at ON public.webhooks USING btree (next_try_at);
CREATE INDEX ix_webhooks_subject_id ON public.webhooks USING btree (subject_id);
CREATE UNIQUE INDEX uq_events_one_ending ON public.events USING btree (job_id) WHERE (type = ANY (ARRAY['video.completed'::text, 'video.failed'::text, 'video.cancelled'::text]));
ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_batch_id FOREIGN KEY (batch_id) REFERENCES public.batches(id);
ALTER TABLE ONLY public.objects
    ADD CONSTRAINT fk_objects_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule_inputs
    ADD CONSTRAINT fk_schedule_inputs_schedule_id FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT fk_schedule_runs_schedule_id FOREIGN KEY (schedule_id) REFERENCES public.schedules(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.shots
    ADD CONSTRAINT fk_shots_batch_id FOREIGN KEY (batch_id) REFERENCES public.batches(id);
ALTER TABLE ONLY public.shots
    ADD CONSTRAINT fk_shots_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE SET NULL;
