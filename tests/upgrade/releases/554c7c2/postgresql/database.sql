SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.api_keys (
    number bigint NOT NULL,
    id text NOT NULL,
    owner text NOT NULL,
    role text NOT NULL,
    name text,
    digest text NOT NULL,
    created_at double precision NOT NULL,
    withdrawn_at double precision
);
CREATE SEQUENCE public.api_keys_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.api_keys_number_seq OWNED BY public.api_keys.number;
CREATE TABLE public.attempts (
    token text NOT NULL,
    job_id text NOT NULL,
    claimed_at double precision NOT NULL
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
    closed_at double precision,
    storyboard boolean DEFAULT false NOT NULL,
    size text,
    owner text DEFAULT 'admin'::text NOT NULL,
    metadata json
);
CREATE SEQUENCE public.batches_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.batches_number_seq OWNED BY public.batches.number;
CREATE TABLE public.discarded (
    number bigint NOT NULL,
    key text NOT NULL
);
CREATE SEQUENCE public.discarded_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.discarded_number_seq OWNED BY public.discarded.number;
CREATE TABLE public.displaced (
    number bigint NOT NULL,
    job_id text NOT NULL
);
CREATE SEQUENCE public.displaced_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.displaced_number_seq OWNED BY public.displaced.number;
CREATE TABLE public.events (
    job_id text NOT NULL,
    seq integer NOT NULL,
    type text NOT NULL,
    created_at double precision NOT NULL,
    data json NOT NULL,
    number bigint
);
CREATE TABLE public.feed (
    last bigint NOT NULL
);
CREATE TABLE public.files (
    number bigint NOT NULL,
    id text NOT NULL,
    filename text NOT NULL,
    media json NOT NULL,
    key text NOT NULL,
    size bigint NOT NULL,
    sha256 text NOT NULL,
    created_at double precision NOT NULL,
    owner text DEFAULT 'admin'::text NOT NULL
);
CREATE SEQUENCE public.files_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.files_number_seq OWNED BY public.files.number;
CREATE TABLE public.findable (
    number bigint NOT NULL,
    owner text NOT NULL,
    model text NOT NULL,
    kind text NOT NULL,
    created_at double precision NOT NULL,
    name text NOT NULL,
    labels text NOT NULL,
    prompt text NOT NULL
);
CREATE TABLE public.installation (
    id text NOT NULL,
    reconcile_began_at double precision,
    reconciled_at double precision,
    steady_since double precision,
    unknown_objects bigint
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
    stage_model text NOT NULL,
    rank integer NOT NULL,
    not_before double precision NOT NULL,
    token text,
    dispatched_at double precision,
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
    stage text DEFAULT 'render'::text NOT NULL,
    claimant text,
    disk_bytes bigint DEFAULT '0'::bigint NOT NULL,
    row_bytes bigint DEFAULT '0'::bigint NOT NULL,
    kind text DEFAULT 'video'::text NOT NULL,
    branched_from text,
    "user" text,
    owner text DEFAULT 'admin'::text NOT NULL,
    charged_seconds double precision DEFAULT '0'::double precision NOT NULL,
    pruned boolean DEFAULT false NOT NULL,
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
CREATE TABLE public.needs (
    job_id text NOT NULL,
    part integer NOT NULL,
    needed_id text,
    batch_id text,
    shot integer,
    met boolean NOT NULL
);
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
CREATE TABLE public.owners (
    name text NOT NULL,
    share double precision DEFAULT '1'::double precision NOT NULL,
    max_running integer,
    max_queued integer,
    max_priority text,
    gpu_hours_per_month double precision,
    standing double precision DEFAULT '0'::double precision NOT NULL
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
    created_at double precision NOT NULL,
    owner text DEFAULT 'admin'::text NOT NULL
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
    job_id text,
    key integer DEFAULT 0 NOT NULL,
    digest text,
    takes integer DEFAULT 1 NOT NULL,
    follows integer,
    finals json
);
CREATE TABLE public.slots (
    number bigint NOT NULL,
    worker text NOT NULL,
    stage text NOT NULL,
    token text,
    dispatched_at double precision,
    held_model text,
    in_a_row integer NOT NULL,
    misses integer NOT NULL,
    missed_at double precision
);
CREATE SEQUENCE public.slots_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.slots_number_seq OWNED BY public.slots.number;
CREATE TABLE public.speeds (
    model text NOT NULL,
    seconds_per_work double precision NOT NULL
);
CREATE TABLE public.stamps (
    number bigint NOT NULL,
    text text NOT NULL
);
CREATE SEQUENCE public.stamps_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.stamps_number_seq OWNED BY public.stamps.number;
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
CREATE TABLE public.usage (
    number bigint NOT NULL,
    owner text NOT NULL,
    day text NOT NULL,
    model text NOT NULL,
    "user" text NOT NULL,
    gpu_seconds double precision NOT NULL,
    jobs bigint NOT NULL,
    video_seconds double precision NOT NULL,
    folded boolean NOT NULL
);
CREATE SEQUENCE public.usage_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.usage_number_seq OWNED BY public.usage.number;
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
    created_at double precision NOT NULL,
    owner text DEFAULT 'admin'::text NOT NULL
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
    usage json,
    fault text,
    free_bytes bigint,
    about json,
    drained boolean DEFAULT false NOT NULL
);
ALTER TABLE ONLY public.api_keys ALTER COLUMN number SET DEFAULT nextval('public.api_keys_number_seq'::regclass);
ALTER TABLE ONLY public.batches ALTER COLUMN number SET DEFAULT nextval('public.batches_number_seq'::regclass);
ALTER TABLE ONLY public.discarded ALTER COLUMN number SET DEFAULT nextval('public.discarded_number_seq'::regclass);
ALTER TABLE ONLY public.displaced ALTER COLUMN number SET DEFAULT nextval('public.displaced_number_seq'::regclass);
ALTER TABLE ONLY public.files ALTER COLUMN number SET DEFAULT nextval('public.files_number_seq'::regclass);
ALTER TABLE ONLY public.jobs ALTER COLUMN number SET DEFAULT nextval('public.jobs_number_seq'::regclass);
ALTER TABLE ONLY public.schedules ALTER COLUMN number SET DEFAULT nextval('public.schedules_number_seq'::regclass);
ALTER TABLE ONLY public.slots ALTER COLUMN number SET DEFAULT nextval('public.slots_number_seq'::regclass);
ALTER TABLE ONLY public.stamps ALTER COLUMN number SET DEFAULT nextval('public.stamps_number_seq'::regclass);
ALTER TABLE ONLY public.tallies ALTER COLUMN number SET DEFAULT nextval('public.tallies_number_seq'::regclass);
ALTER TABLE ONLY public.usage ALTER COLUMN number SET DEFAULT nextval('public.usage_number_seq'::regclass);
ALTER TABLE ONLY public.webhooks ALTER COLUMN number SET DEFAULT nextval('public.webhooks_number_seq'::regclass);
INSERT INTO public.alembic_version VALUES ('0010');
INSERT INTO public.api_keys VALUES (1, 'key_51a11a0f5e494937af50e70bec0426c5', 'studio', 'member', NULL, '4da08f714f8de174a8354b5c0f819cb2615f2bcc437526d2168c24c20b294736', 1484213734.144156, NULL);
INSERT INTO public.api_keys VALUES (2, 'key_f70a0ab5b95a41639b067c1d53cc52d5', 'studio', 'member', NULL, '3414668c9d35ff69cd59e446f3eea307aab596bfe235625681fc4608ca50d799', 1484213734.171625, 1484213734.180811);
INSERT INTO public.attempts VALUES ('fe3ec82e-e997-430a-9fea-312015206e59', 'video_f2ef3f1057b04231a3ddb3521dba913a', 1484213719.736224);
INSERT INTO public.attempts VALUES ('8c582227-4131-4bec-bb1e-7d60460c77ef', 'video_f2ef3f1057b04231a3ddb3521dba913a', 1484213733.874918);
INSERT INTO public.attempts VALUES ('a260ce83-ee80-4f68-8ece-175b04a89b2a', 'video_240dadfe8bd4453c8fc339b021610500', 1484213734.412156);
INSERT INTO public.attempts VALUES ('f022958b-7524-4c9b-9730-1835fd086c7d', 'video_81b4c597415349baba390310656ced63', 1484213734.763853);
INSERT INTO public.attempts VALUES ('1d4d52f2-cf54-426c-b86d-6a7b0ea676bb', 'video_240dadfe8bd4453c8fc339b021610500', 1484213735.034707);
INSERT INTO public.attempts VALUES ('ab291423-bfce-4062-9530-0ed02f3c8318', 'video_48b0822cad0443b18dd3ac47ef6cf795', 1484213735.188316);
INSERT INTO public.attempts VALUES ('bf99ab45-7e25-458e-a4eb-e8595b5a62fa', 'video_81b4c597415349baba390310656ced63', 1484213735.397028);
INSERT INTO public.attempts VALUES ('c565bb07-adfc-4655-a129-78b424003247', 'video_2ba86743a9b64cd6bb5d894d6f9ede25', 1484213735.623792);
INSERT INTO public.attempts VALUES ('792dc102-add6-4308-aeeb-b10ebafa8fcf', 'video_48b0822cad0443b18dd3ac47ef6cf795', 1484213735.853466);
INSERT INTO public.attempts VALUES ('03947f54-21d0-48fb-867e-3a8f113114bf', 'video_741d3d78fc804fb1a07c32d9f82b5f1a', 1484213736.125943);
INSERT INTO public.attempts VALUES ('c211ad9b-5fb1-4ddf-bd01-b78e59cd5bb4', 'video_2ba86743a9b64cd6bb5d894d6f9ede25', 1484213736.345274);
INSERT INTO public.attempts VALUES ('2de46714-6eaa-4846-9f67-195036869fc7', 'video_60302a69cad84146ad81ad418ec6a061', 1484213736.620728);
INSERT INTO public.attempts VALUES ('f8693a0e-cd96-438c-8fb8-42fa4520b424', 'video_741d3d78fc804fb1a07c32d9f82b5f1a', 1484213736.68673);
INSERT INTO public.attempts VALUES ('6b77224d-fffc-4505-a0da-07c99091845d', 'video_60302a69cad84146ad81ad418ec6a061', 1484213737.042183);
INSERT INTO public.attempts VALUES ('aec4e56c-9b00-43c6-ab08-99467d526479', 'video_21c524a7d82341a8a0fbc26558424dff', 1484213737.649091);
INSERT INTO public.attempts VALUES ('6c4c47b7-bfc3-45d1-9eb1-b739ae50d814', 'video_21c524a7d82341a8a0fbc26558424dff', 1484213738.000294);
INSERT INTO public.attempts VALUES ('6e035f5f-af24-4344-a49e-83f89b70f66c', 'video_ee0964951dd9492da401fa09a593602c', 1484213738.227261);
INSERT INTO public.attempts VALUES ('8552ac8f-281e-4b1c-b5d2-690a582fa5a9', 'video_ee0964951dd9492da401fa09a593602c', 1484213738.562666);
INSERT INTO public.attempts VALUES ('956a0597-4056-4095-9c7b-ac98c2f7fb8c', 'video_2a882580339c4134bd531416095ec325', 1484213738.987328);
INSERT INTO public.attempts VALUES ('237a7e32-f59f-4ebc-9bee-7924ef5f07c7', 'video_1797b4fcee134d4f990bb13c0dce5633', 1484213739.141721);
INSERT INTO public.attempts VALUES ('3d615d08-1c66-420a-8fa8-00f7f2123483', 'video_2a882580339c4134bd531416095ec325', 1484213739.279299);
INSERT INTO public.attempts VALUES ('caf7775b-d5ec-401b-8ea6-97231c6a14ee', 'video_1797b4fcee134d4f990bb13c0dce5633', 1484213739.497609);
INSERT INTO public.attempts VALUES ('70a8d11f-927a-4f93-bff8-cc646d4f0100', 'video_e847c70740af4de7940e981e7923b7c6', 1484213739.588458);
INSERT INTO public.attempts VALUES ('6045bc7d-0bb1-4a6f-baf1-42a317647bd0', 'video_75b88298d67b41d98fdc6609e01c24fc', 1484213740.184585);
INSERT INTO public.attempts VALUES ('596c054d-576f-4138-b954-d17d21d184f9', 'video_75b88298d67b41d98fdc6609e01c24fc', 1484213740.451212);
INSERT INTO public.attempts VALUES ('f0a9bf96-01f2-4b10-89aa-e1b6a33959a0', 'video_d517aa45cadc492e9ed73ad34cacd4a1', 1484213740.744969);
INSERT INTO public.attempts VALUES ('ac583105-46be-433f-b609-0843f4fad75b', 'video_f724be21a07548d697881eb387d161a3', 1484213740.981741);
INSERT INTO public.batches VALUES (3, 'batch_e6f0a473d6604c41877f6f8dae09463b', 'paused', 2, true, false, '["Model demo was trained for 64x64; 32x32 may look worse."]', NULL, NULL, 'e6983ad2a4857a7a5cc05a5196470474074ef0c94beb8e4eccffec4739abbd01', 1484213741.919391, NULL, NULL, false, NULL, 'admin', NULL);
INSERT INTO public.batches VALUES (1, 'batch_5a369e1354014af39dcb806dc9e67183', NULL, 3, false, false, '["Model demo was trained for 64x64; 32x32 may look worse."]', NULL, NULL, 'ad2cb3732d805cc43cacf9640ef87533dad02c93d50d67dab03b03751b3aa788', 1484213734.241195, NULL, 1484213739.829642, false, '32x32', 'studio', NULL);
INSERT INTO public.batches VALUES (2, 'batch_7f63bcfa4d0f42249fe2eaf77797d8d4', NULL, 1, false, true, '["Model demo was trained for 64x64; 32x32 may look worse."]', NULL, NULL, '0b43c7e642e0be6c3d295ff388012d14dd48c9b83db15233e5f473e9832f6fc9', 1484213740.054787, NULL, 1484213741.890967, false, NULL, 'admin', NULL);
INSERT INTO public.discarded VALUES (47, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_d517aa45cadc492e9ed73ad34cacd4a1/f0a9bf96-01f2-4b10-89aa-e1b6a33959a0/checkpoint-000000-000000.safetensors');
INSERT INTO public.discarded VALUES (48, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_d517aa45cadc492e9ed73ad34cacd4a1/f0a9bf96-01f2-4b10-89aa-e1b6a33959a0/checkpoint-000000-000001.safetensors');
INSERT INTO public.discarded VALUES (49, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000000.safetensors');
INSERT INTO public.discarded VALUES (50, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000001.safetensors');
INSERT INTO public.discarded VALUES (51, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000002.safetensors');
INSERT INTO public.discarded VALUES (52, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000003.safetensors');
INSERT INTO public.discarded VALUES (53, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000004.safetensors');
INSERT INTO public.discarded VALUES (54, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000005.safetensors');
INSERT INTO public.discarded VALUES (55, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000006.safetensors');
INSERT INTO public.discarded VALUES (56, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000000-000007.safetensors');
INSERT INTO public.displaced VALUES (1, 'video_81b4c597415349baba390310656ced63');
INSERT INTO public.displaced VALUES (2, 'video_2ba86743a9b64cd6bb5d894d6f9ede25');
INSERT INTO public.displaced VALUES (3, 'video_741d3d78fc804fb1a07c32d9f82b5f1a');
INSERT INTO public.displaced VALUES (4, 'video_75b88298d67b41d98fdc6609e01c24fc');
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 1, 'video.queued', 1484213717.61518, '{}', 1);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 2, 'attempt.started', 1484213719.744736, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 2);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 3, 'model.loaded', 1484213732.694302, '{"model": "demo", "placement": "resident", "seconds": 2.4}', 3);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 4, 'segment.committed', 1484213733.396618, '{"index": 0}', 4);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 5, 'segment.committed', 1484213733.789437, '{"index": 1}', 5);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 6, 'assembly.started', 1484213733.879944, '{"worker": "control-b4bf18-5680@old-host"}', 6);
INSERT INTO public.events VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 7, 'video.completed', 1484213733.991626, '{}', 7);
INSERT INTO public.events VALUES ('video_240dadfe8bd4453c8fc339b021610500', 1, 'video.queued', 1484213734.252607, '{}', 8);
INSERT INTO public.events VALUES ('video_81b4c597415349baba390310656ced63', 1, 'video.queued', 1484213734.252607, '{}', 9);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 1, 'video.queued', 1484213734.252607, '{}', 10);
INSERT INTO public.events VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 1, 'video.queued', 1484213734.252607, '{}', 11);
INSERT INTO public.events VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 1, 'video.queued', 1484213734.252607, '{}', 12);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 1, 'video.queued', 1484213734.252607, '{}', 13);
INSERT INTO public.events VALUES ('video_240dadfe8bd4453c8fc339b021610500', 2, 'attempt.started', 1484213734.423583, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 14);
INSERT INTO public.events VALUES ('video_81b4c597415349baba390310656ced63', 2, 'attempt.started', 1484213734.777288, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 15);
INSERT INTO public.events VALUES ('video_240dadfe8bd4453c8fc339b021610500', 3, 'segment.committed', 1484213734.789274, '{"index": 0}', 16);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 5, 'assembly.started', 1484213736.689746, '{"worker": "control-b4bf18-5680@old-host"}', 35);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 6, 'video.completed', 1484213736.784297, '{}', 36);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 5, 'assembly.started', 1484213737.044901, '{"worker": "control-b4bf18-5680@old-host"}', 38);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 6, 'video.completed', 1484213737.081878, '{}', 39);
INSERT INTO public.events VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 1, 'video.queued', 1484213737.543461, '{}', 40);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 1, 'video.queued', 1484213737.543461, '{}', 41);
INSERT INTO public.events VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 4, 'assembly.started', 1484213738.002625, '{"worker": "control-b4bf18-5680@old-host"}', 44);
INSERT INTO public.events VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 5, 'video.completed', 1484213738.028106, '{}', 45);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 2, 'needs.met', 1484213738.051597, '{}', 46);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 5, 'assembly.started', 1484213738.567949, '{"worker": "control-b4bf18-5680@old-host"}', 49);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 6, 'video.completed', 1484213738.671027, '{}', 50);
INSERT INTO public.events VALUES ('video_2a882580339c4134bd531416095ec325', 1, 'video.queued', 1484213738.895628, '{}', 52);
INSERT INTO public.events VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 1, 'video.queued', 1484213738.895628, '{}', 51);
INSERT INTO public.events VALUES ('video_e847c70740af4de7940e981e7923b7c6', 1, 'video.queued', 1484213738.90604, '{}', 53);
INSERT INTO public.events VALUES ('video_2a882580339c4134bd531416095ec325', 4, 'assembly.started', 1484213739.289562, '{"worker": "control-b4bf18-5680@old-host"}', 57);
INSERT INTO public.events VALUES ('video_2a882580339c4134bd531416095ec325', 5, 'video.completed', 1484213739.361045, '{}', 58);
INSERT INTO public.events VALUES ('video_e847c70740af4de7940e981e7923b7c6', 2, 'needs.met', 1484213739.428263, '{}', 60);
INSERT INTO public.events VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 4, 'assembly.started', 1484213739.504801, '{"worker": "control-b4bf18-5680@old-host"}', 61);
INSERT INTO public.events VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 5, 'video.completed', 1484213739.577894, '{}', 62);
INSERT INTO public.events VALUES ('video_e847c70740af4de7940e981e7923b7c6', 3, 'attempt.started', 1484213739.599398, '{"worker": "control-b4bf18-5680@old-host", "attempt": 1, "from_segment": 0}', 63);
INSERT INTO public.events VALUES ('video_e847c70740af4de7940e981e7923b7c6', 4, 'segment.committed', 1484213739.709008, '{"index": 0}', 64);
INSERT INTO public.events VALUES ('video_240dadfe8bd4453c8fc339b021610500', 4, 'assembly.started', 1484213735.040284, '{"worker": "control-b4bf18-5680@old-host"}', 17);
INSERT INTO public.events VALUES ('video_240dadfe8bd4453c8fc339b021610500', 5, 'video.completed', 1484213735.183828, '{}', 18);
INSERT INTO public.events VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 2, 'attempt.started', 1484213735.204567, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 19);
INSERT INTO public.events VALUES ('video_81b4c597415349baba390310656ced63', 3, 'segment.committed', 1484213735.281599, '{"index": 0}', 20);
INSERT INTO public.events VALUES ('video_81b4c597415349baba390310656ced63', 4, 'assembly.started', 1484213735.404187, '{"worker": "control-b4bf18-5680@old-host"}', 21);
INSERT INTO public.events VALUES ('video_81b4c597415349baba390310656ced63', 5, 'video.completed', 1484213735.611235, '{}', 22);
INSERT INTO public.events VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 2, 'attempt.started', 1484213735.634639, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 23);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 2, 'needs.met', 1484213735.677505, '{}', 24);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 2, 'needs.met', 1484213735.70712, '{}', 25);
INSERT INTO public.events VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 3, 'segment.committed', 1484213735.722403, '{"index": 0}', 26);
INSERT INTO public.events VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 4, 'assembly.started', 1484213735.866628, '{"worker": "control-b4bf18-5680@old-host"}', 27);
INSERT INTO public.events VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 5, 'video.completed', 1484213736.08624, '{}', 28);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 3, 'attempt.started', 1484213736.16496, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 29);
INSERT INTO public.events VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 3, 'segment.committed', 1484213736.208944, '{"index": 0}', 30);
INSERT INTO public.events VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 4, 'assembly.started', 1484213736.351228, '{"worker": "control-b4bf18-5680@old-host"}', 31);
INSERT INTO public.events VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 5, 'video.completed', 1484213736.426747, '{}', 32);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 3, 'attempt.started', 1484213736.636007, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 33);
INSERT INTO public.events VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 4, 'segment.committed', 1484213736.636026, '{"index": 0}', 34);
INSERT INTO public.events VALUES ('video_60302a69cad84146ad81ad418ec6a061', 4, 'segment.committed', 1484213737.013515, '{"index": 0}', 37);
INSERT INTO public.events VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 2, 'attempt.started', 1484213737.656446, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 42);
INSERT INTO public.events VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 3, 'segment.committed', 1484213737.948901, '{"index": 0}', 43);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 3, 'attempt.started', 1484213738.235489, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 47);
INSERT INTO public.events VALUES ('video_ee0964951dd9492da401fa09a593602c', 4, 'segment.committed', 1484213738.510959, '{"index": 0}', 48);
INSERT INTO public.events VALUES ('video_2a882580339c4134bd531416095ec325', 2, 'attempt.started', 1484213738.992454, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 54);
INSERT INTO public.events VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 3, 'segment.committed', 1484213740.388073, '{"index": 0}', NULL);
INSERT INTO public.events VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 2, 'attempt.started', 1484213739.144185, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 55);
INSERT INTO public.events VALUES ('video_2a882580339c4134bd531416095ec325', 3, 'segment.committed', 1484213739.15435, '{"index": 0}', 56);
INSERT INTO public.events VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 3, 'segment.committed', 1484213739.425634, '{"index": 0}', 59);
INSERT INTO public.events VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 2, 'attempt.started', 1484213740.201205, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', 67);
INSERT INTO public.events VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 2, 'attempt.started', 1484213740.750103, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', NULL);
INSERT INTO public.events VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 3, 'segment.committed', 1484213740.917438, '{"index": 0}', NULL);
INSERT INTO public.events VALUES ('video_f724be21a07548d697881eb387d161a3', 2, 'attempt.started', 1484213740.98384, '{"worker": "gpu-28702f-5679@old-host", "attempt": 1, "from_segment": 0}', NULL);
INSERT INTO public.events VALUES ('video_f724be21a07548d697881eb387d161a3', 3, 'segment.committed', 1484213741.402892, '{"index": 0}', NULL);
INSERT INTO public.events VALUES ('video_e847c70740af4de7940e981e7923b7c6', 5, 'video.completed', 1484213739.815245, '{}', 65);
INSERT INTO public.events VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 1, 'video.queued', 1484213740.059515, '{}', 66);
INSERT INTO public.events VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 4, 'assembly.started', 1484213740.453318, '{"worker": "control-b4bf18-5680@old-host"}', NULL);
INSERT INTO public.events VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 5, 'video.completed', 1484213740.486892, '{}', NULL);
INSERT INTO public.events VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 1, 'video.queued', 1484213740.676824, '{}', NULL);
INSERT INTO public.events VALUES ('video_f724be21a07548d697881eb387d161a3', 1, 'video.queued', 1484213740.935805, '{}', NULL);
INSERT INTO public.events VALUES ('video_3ff2a299c2ca4cf5b77f221b47c1856f', 1, 'video.queued', 1484213741.820589, '{}', NULL);
INSERT INTO public.events VALUES ('video_3ff2a299c2ca4cf5b77f221b47c1856f', 2, 'video.cancelled', 1484213741.883858, '{}', NULL);
INSERT INTO public.events VALUES ('video_5c7bd7284089427f97471d9d561f13bc', 1, 'video.queued', 1484213741.923126, '{}', NULL);
INSERT INTO public.events VALUES ('video_b2a68cc8d30c4525be6aedac11304c19', 1, 'video.queued', 1484213741.923126, '{}', NULL);
INSERT INTO public.events VALUES ('video_59d7df6d259642048927d7c47666a2c8', 1, 'video.queued', 1484213741.998637, '{}', NULL);
INSERT INTO public.events VALUES ('video_3740f14ade0745cc9f4ff4e6ad630349', 1, 'video.queued', 1484213742.074526, '{}', NULL);
INSERT INTO public.events VALUES ('video_d814390cd4dc475cac525dafb93d7f84', 1, 'video.queued', 1484213742.119142, '{}', NULL);
INSERT INTO public.events VALUES ('video_604f4a907b534dc3a3601d5ca26b29fe', 1, 'video.queued', 1484213742.172595, '{}', NULL);
INSERT INTO public.feed VALUES (67);
INSERT INTO public.files VALUES (1, 'file_4e91e69b868f461b9462bbe479305f41', 'ball.png', '{"type": "image", "width": 64, "height": 64, "seconds": 0, "fps": 0, "start": 0, "last": 0, "sound": false}', 'dc52bddb60eb4e08bde673d455d0f82c/v1/inputs/2f0d1186cf414a4990b3c34f46ba3e94/input', 421, '844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d', 1484213717.517245, 'admin');
INSERT INTO public.findable VALUES (1, 'admin', 'demo', 'video', 1484213717.61518, 'take 1', 'b4ca8963951d72f1', 'a red ball');
INSERT INTO public.findable VALUES (2, 'studio', 'demo', 'video', 1484213734.252607, 'sea', '', 'a ball, sea');
INSERT INTO public.findable VALUES (3, 'studio', 'demo', 'video', 1484213734.252607, 'den', '', 'a ball, den');
INSERT INTO public.findable VALUES (4, 'studio', 'demo', 'video', 1484213734.252607, 'wood', '', 'a ball, wood');
INSERT INTO public.findable VALUES (5, 'studio', 'demo', 'video', 1484213734.252607, 'sea', '', 'a ball, sea');
INSERT INTO public.findable VALUES (6, 'studio', 'demo', 'video', 1484213734.252607, 'den', '', 'a ball, den');
INSERT INTO public.findable VALUES (7, 'studio', 'demo', 'video', 1484213734.252607, 'wood', '', 'a ball, wood');
INSERT INTO public.findable VALUES (8, 'studio', 'demo', 'video', 1484213737.543461, 'den', '', 'a ball, den');
INSERT INTO public.findable VALUES (9, 'studio', 'demo', 'video', 1484213737.543461, 'wood', '', 'a ball, wood');
INSERT INTO public.findable VALUES (10, 'studio', 'demo', 'video', 1484213738.895628, 'lake', '', 'a ball, lake');
INSERT INTO public.findable VALUES (11, 'studio', 'demo', 'video', 1484213738.895628, 'lake', '', 'a ball, lake');
INSERT INTO public.findable VALUES (12, 'studio', 'film', 'film', 1484213738.90604, '', '', '');
INSERT INTO public.findable VALUES (13, 'admin', 'demo', 'video', 1484213740.059515, '', '', 'a red ball');
INSERT INTO public.findable VALUES (14, 'admin', 'demo', 'video', 1484213740.676824, '', '', 'a blue ball');
INSERT INTO public.findable VALUES (15, 'admin', 'demo', 'video', 1484213740.935805, '', '', 'a red ball');
INSERT INTO public.findable VALUES (16, 'admin', 'demo', 'video', 1484213741.820589, '', '', 'a red ball');
INSERT INTO public.findable VALUES (17, 'admin', 'demo', 'video', 1484213741.923126, '', '', 'a yellow ball');
INSERT INTO public.findable VALUES (18, 'admin', 'demo', 'video', 1484213741.923126, '', '', 'a green ball');
INSERT INTO public.findable VALUES (19, 'admin', 'demo', 'video', 1484213741.998637, '', '', 'a blue ball');
INSERT INTO public.findable VALUES (20, 'admin', 'demo', 'video', 1484213742.074526, '', '', 'a blue ball');
INSERT INTO public.findable VALUES (21, 'admin', 'demo', 'video', 1484213742.119142, '', '', 'a blue ball');
INSERT INTO public.findable VALUES (22, 'admin', 'demo', 'video', 1484213742.172595, '', '', 'a blue ball');
INSERT INTO public.installation VALUES ('dc52bddb60eb4e08bde673d455d0f82c', 1484213740.174912, 1484213740.238734, 1484213717.908618, 0);
INSERT INTO public.jobs VALUES (6, 'video_2ba86743a9b64cd6bb5d894d6f9ede25', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,4055881611]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'den', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 1, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213736.424957, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.35449790999996367, NULL, 'assemble', NULL, 0, 734, 'video', NULL, NULL, 'studio', 0.35449790999996367, false);
INSERT INTO public.jobs VALUES (5, 'video_48b0822cad0443b18dd3ac47ef6cf795', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, sea"]],"seeds":[[0,686620147]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'sea', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', NULL, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213736.081853, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.3209306740000102, NULL, 'assemble', NULL, 0, 733, 'video', NULL, NULL, 'studio', 0.3209306740000102, false);
INSERT INTO public.jobs VALUES (19, 'video_59d7df6d259642048927d7c47666a2c8', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'low', NULL, '9470077921cb8b41775583222dd8f6eda57ab38aa63216a083165582191ebb00', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1484213741.998637, NULL, 1, 'demo', 5, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 725, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (20, 'video_3740f14ade0745cc9f4ff4e6ad630349', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/inputs/2f0d1186cf414a4990b3c34f46ba3e94/input","size":421,"sha256":"844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"},"media":{"type":"image","width":64,"height":64,"seconds":0.0,"fps":0.0,"start":0.0,"last":0.0,"sound":false}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '9bf1634aaecb89b5a671b0c99c32c693fe94903c844b48267a6a098393867ab9', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1484213742.074526, NULL, 1, 'demo', 3, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 1069, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (1, 'video_f2ef3f1057b04231a3ddb3521dba913a', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":29,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,1]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":8,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'take 1', '{"scene": 7}', 'normal', 'take-1', 'e3e647b30fe33ec21c46f21c64e68d446059f83c623c1b5dd9f5adf3acca4688', NULL, NULL, 278528, 'completed', NULL, NULL, NULL, NULL, 1484213717.61518, 1484213733.987758, 7, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 2, 100, NULL, NULL, NULL, 1.0469878149999658, NULL, 'assemble', NULL, 0, 735, 'video', NULL, NULL, 'admin', 1.0469878149999658, false);
INSERT INTO public.jobs VALUES (8, 'video_21c524a7d82341a8a0fbc26558424dff', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,4055881611]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":4,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'den', '{}', 'normal', NULL, 'a9292f530efe09e5b050c1395c3407e3fa8024b558a224439ead159a8185d3d2', 'batch_5a369e1354014af39dcb806dc9e67183', 1, 69632, 'completed', NULL, NULL, NULL, NULL, 1484213737.543461, 1484213738.02682, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.21395384899994951, NULL, 'assemble', NULL, 0, 734, 'video', NULL, NULL, 'studio', 0.21395384899994951, false);
INSERT INTO public.jobs VALUES (10, 'video_2a882580339c4134bd531416095ec325', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, lake"]],"seeds":[[0,279297749]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'lake', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 3, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213738.895628, 1484213739.356732, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.11027225899999848, NULL, 'assemble', NULL, 0, 734, 'video', NULL, NULL, 'studio', 0.11027225899999848, false);
INSERT INTO public.jobs VALUES (9, 'video_ee0964951dd9492da401fa09a593602c', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,861345085]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":4,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/6c4c47b7-bfc3-45d1-9eb1-b739ae50d814/video.mp4","size":1820,"sha256":"e610ffd414fcb20e6a7f67ae955f5243be15f44a2a893e46e5bd896452d2deb3"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_21c524a7d82341a8a0fbc26558424dff","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'wood', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 2, 69632, 'completed', NULL, NULL, NULL, NULL, 1484213737.543461, 1484213738.663535, 6, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.18122411400008787, NULL, 'assemble', NULL, 0, 1261, 'video', NULL, NULL, 'studio', 0.18122411400008787, false);
INSERT INTO public.jobs VALUES (21, 'video_d814390cd4dc475cac525dafb93d7f84', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'high', NULL, 'f5de3461bee58acbf7657c3a8f099c146e3c66321e0d83b48be654be2b584d84', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1484213742.119142, NULL, 1, 'demo', 1, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 725, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (22, 'video_604f4a907b534dc3a3601d5ca26b29fe', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, 'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d', NULL, NULL, 34816, 'queued', 'waiting', NULL, NULL, NULL, 1484213742.172595, NULL, 1, 'demo', 3, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 725, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (3, 'video_81b4c597415349baba390310656ced63', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, den"]],"seeds":[[0,4055881610]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'den', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 1, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213735.605054, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.3020833839999568, NULL, 'assemble', NULL, 0, 734, 'video', NULL, NULL, 'studio', 0.3020833839999568, false);
INSERT INTO public.jobs VALUES (2, 'video_240dadfe8bd4453c8fc339b021610500', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, sea"]],"seeds":[[0,686620146]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'sea', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', NULL, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213735.180579, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.23912875700000313, NULL, 'assemble', NULL, 0, 733, 'video', NULL, NULL, 'studio', 0.23912875700000313, false);
INSERT INTO public.jobs VALUES (11, 'video_1797b4fcee134d4f990bb13c0dce5633', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, lake"]],"seeds":[[0,279297750]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'lake', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 3, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213738.895628, 1484213739.576132, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.1651912209999864, NULL, 'assemble', NULL, 0, 734, 'video', NULL, NULL, 'studio', 0.1651912209999864, false);
INSERT INTO public.jobs VALUES (4, 'video_741d3d78fc804fb1a07c32d9f82b5f1a', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,861345085]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/video.mp4","size":1875,"sha256":"629e3cec54f37610b97fc68e36d7380fce9a39774e5cc278126d2c8ccb796c6f"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_81b4c597415349baba390310656ced63","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'wood', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 2, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213736.779946, 6, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.23099662899994655, NULL, 'assemble', NULL, 0, 1261, 'video', NULL, NULL, 'studio', 0.23099662899994655, false);
INSERT INTO public.jobs VALUES (18, 'video_b2a68cc8d30c4525be6aedac11304c19', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a green ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '', 'batch_e6f0a473d6604c41877f6f8dae09463b', 2, 34816, 'queued', 'paused', NULL, NULL, NULL, 1484213741.923126, NULL, 1, 'demo', 3, 0, NULL, NULL, NULL, NULL, NULL, true, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 726, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (17, 'video_5c7bd7284089427f97471d9d561f13bc', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a yellow ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '', 'batch_e6f0a473d6604c41877f6f8dae09463b', 1, 34816, 'queued', 'paused', NULL, NULL, NULL, 1484213741.923126, NULL, 1, 'demo', 3, 0, NULL, NULL, NULL, NULL, NULL, true, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 727, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (7, 'video_60302a69cad84146ad81ad418ec6a061', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a ball, wood"]],"seeds":[[0,861345086]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[{"role":"input_reference","input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/video.mp4","size":1875,"sha256":"629e3cec54f37610b97fc68e36d7380fce9a39774e5cc278126d2c8ccb796c6f"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_81b4c597415349baba390310656ced63","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":2,"models":["demo"]}},"frame":null}],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', 'wood', '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', 2, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213734.252607, 1484213737.08048, 6, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.2994377570000779, NULL, 'assemble', NULL, 0, 1261, 'video', NULL, NULL, 'studio', 0.2994377570000779, false);
INSERT INTO public.jobs VALUES (12, 'video_e847c70740af4de7940e981e7923b7c6', '{"kind":"film","format_version":1,"model":"film","clips":[{"input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/6c4c47b7-bfc3-45d1-9eb1-b739ae50d814/video.mp4","size":1820,"sha256":"e610ffd414fcb20e6a7f67ae955f5243be15f44a2a893e46e5bd896452d2deb3"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_21c524a7d82341a8a0fbc26558424dff","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":2,"models":["demo"]}},"name":"den","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false},{"input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/8552ac8f-281e-4b1c-b5d2-690a582fa5a9/video.mp4","size":1789,"sha256":"d792cd646533a16b15e5045143fbf156652b5cf9fd93436e657f877647b55014"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_ee0964951dd9492da401fa09a593602c","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":3,"models":["demo"]}},"name":"wood","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false},{"input":{"item":{"key":"dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/3d615d08-1c66-420a-8fa8-00f7f2123483/video.mp4","size":1798,"sha256":"2dcb6fd768f56581e86322559ccfb7d376f951ff90fbf4140817018f8f73c1a7"},"media":{"type":"video","width":32,"height":32,"seconds":0.5625,"fps":16.0,"start":0.0,"last":0.5,"sound":false},"need":{"job_id":"video_2a882580339c4134bd531416095ec325","batch_id":"batch_5a369e1354014af39dcb806dc9e67183","shot":6,"models":["demo"]}},"name":"lake","from_seconds":0.0,"to_seconds":null,"drops_last_frame":false}],"soundtrack":null,"crossfade":0.0,"format":"mp4","asked_size":null,"asked_fps":null,"origin":null}', NULL, '{}', 'normal', NULL, '', 'batch_5a369e1354014af39dcb806dc9e67183', NULL, 0, 'completed', NULL, NULL, NULL, NULL, 1484213738.90604, 1484213739.808779, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, true, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0, NULL, 'edit', NULL, 0, 1856, 'film', NULL, NULL, 'studio', 0, false);
INSERT INTO public.jobs VALUES (13, 'video_75b88298d67b41d98fdc6609e01c24fc', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,948324920]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '', 'batch_7f63bcfa4d0f42249fe2eaf77797d8d4', 1, 34816, 'completed', NULL, NULL, NULL, NULL, 1484213740.059515, 1484213740.485822, 5, '', 2, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 1, false, 0, 0, 0, false, 1, 100, NULL, NULL, NULL, 0.09675056200001109, NULL, 'assemble', NULL, 0, 732, 'video', NULL, NULL, 'admin', 0.09675056200001109, false);
INSERT INTO public.jobs VALUES (16, 'video_3ff2a299c2ca4cf5b77f221b47c1856f', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,948324920]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":200,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '9a851a1c2f48175cf13b377400f80289878ecef30c1d3b1f73f338883d90ba76', 'batch_7f63bcfa4d0f42249fe2eaf77797d8d4', 1, 3481600, 'cancelled', NULL, NULL, NULL, NULL, 1484213741.820589, 1484213741.885521, 2, 'demo', 3, 0, NULL, NULL, NULL, NULL, NULL, false, NULL, 0, false, 0, 0, 0, false, 0, 0, NULL, NULL, NULL, 0, NULL, 'render', NULL, 0, 734, 'video', NULL, NULL, 'admin', 0, false);
INSERT INTO public.jobs VALUES (14, 'video_d517aa45cadc492e9ed73ad34cacd4a1', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":9,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a blue ball"]],"seeds":[[0,2]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":2,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, 'ecdb1c8db17c05eff95a479bc093795ce6072b7136c907a422686cec3af7012d', NULL, NULL, 34816, 'in_progress', 'waiting', NULL, NULL, NULL, 1484213740.676824, NULL, 3, '', 2, 0, '680acb32-665c-43f3-a850-3b49dd21df0a', 1484213740.947918, NULL, NULL, NULL, false, NULL, 1, true, 0, 0, 0, false, 1, 99, NULL, NULL, NULL, 0.1075902899999619, NULL, 'assemble', NULL, 0, 725, 'video', NULL, NULL, 'admin', 0.1075902899999619, false);
INSERT INTO public.jobs VALUES (15, 'video_f724be21a07548d697881eb387d161a3', '{"format_version":3,"model":"demo","family":"ltx","width":32,"height":32,"num_frames":29,"segment_frames":17,"min_segment_frames":17,"frame_grid":4,"overlap":5,"prompts":[[0,"a red ball"]],"seeds":[[0,1]],"joints":[],"sampling":{"width":32,"height":32,"fps":16,"num_inference_steps":8,"guidance_scale":1.0,"guidance_scale_2":null,"flow_shift":null,"negative_prompt":"","max_prompt_tokens":32,"options":{"even_timesteps":true,"image_cond_noise_scale":0},"strength":null,"lora":null,"color_anchor":false,"sampler":"unipc","boundary_ratio":null,"loras":[],"generate_sound":false},"successor_sampling":null,"inputs":[],"origin":null,"warnings":["Model demo was trained for 64x64; 32x32 may look worse."],"max_gpu_seconds":null}', NULL, '{}', 'normal', NULL, '9b44299e5df5c288817f5381822627d4e9f0788b38a247d543054f81951bac5a', NULL, NULL, 278528, 'in_progress', 'rendering', NULL, NULL, NULL, 1484213740.935805, NULL, 3, 'demo', 2, 0, 'ac583105-46be-433f-b609-0843f4fad75b', 1484213740.970806, 1484213740.982914, 1484213744.982914, 'gpu-28702f-5679@old-host', false, 'preempted', 1, true, 0, 0, 0, false, 1, 58, 0, 8, 0.29542607500002305, 0.3767266340000788, NULL, 'render', '0a91798cb72c4300a9b0b3648d5eecb1', 0, 725, 'video', NULL, NULL, 'admin', 0.3767266340000788, false);
INSERT INTO public.needs VALUES ('video_60302a69cad84146ad81ad418ec6a061', 0, 'video_81b4c597415349baba390310656ced63', 'batch_5a369e1354014af39dcb806dc9e67183', 2, true);
INSERT INTO public.needs VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 0, 'video_81b4c597415349baba390310656ced63', 'batch_5a369e1354014af39dcb806dc9e67183', 2, true);
INSERT INTO public.needs VALUES ('video_ee0964951dd9492da401fa09a593602c', 0, 'video_21c524a7d82341a8a0fbc26558424dff', 'batch_5a369e1354014af39dcb806dc9e67183', 2, true);
INSERT INTO public.needs VALUES ('video_e847c70740af4de7940e981e7923b7c6', 0, 'video_21c524a7d82341a8a0fbc26558424dff', 'batch_5a369e1354014af39dcb806dc9e67183', 2, true);
INSERT INTO public.needs VALUES ('video_e847c70740af4de7940e981e7923b7c6', 1, 'video_ee0964951dd9492da401fa09a593602c', 'batch_5a369e1354014af39dcb806dc9e67183', 3, true);
INSERT INTO public.needs VALUES ('video_e847c70740af4de7940e981e7923b7c6', 2, 'video_2a882580339c4134bd531416095ec325', 'batch_5a369e1354014af39dcb806dc9e67183', 6, true);
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/fe3ec82e-e997-430a-9fea-312015206e59/segment-000000.mp4', 2223, 'f0b7d51b62f52ccc133df4e02c70d9510aa93e0b1e4c70ef00b7a42353404c46');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/fe3ec82e-e997-430a-9fea-312015206e59/carry-000000.safetensors', 15496, '42e5ad7a3c7d842dd0dc714aa1cbce8f8a55c9576004912a09f9ecd38fb238a7');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/fe3ec82e-e997-430a-9fea-312015206e59/thumbnail.webp', 82, '507fd63d7a6ad2dcdc915c46debf659429d1b210a2b195c6690d418be16d87fe');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'segment', 1, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/fe3ec82e-e997-430a-9fea-312015206e59/segment-000001.mp4', 1870, 'ac49e8f3e8243c5040ca8e6e96e923163cca968c74be5a94b61082b454ccde47');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'carry', 1, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/fe3ec82e-e997-430a-9fea-312015206e59/carry-000001.safetensors', 15496, 'b0b4327cd4e50346363ef762cf4aa8ace2ece2da5a0767ca1cd8e38b1ef44a65');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/8c582227-4131-4bec-bb1e-7d60460c77ef/video.mp4', 3358, '0a5d98ae820237193f0fefaedc02704aa096afec3b36effd0f2a00973018155d');
INSERT INTO public.objects VALUES ('video_f2ef3f1057b04231a3ddb3521dba913a', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f2ef3f1057b04231a3ddb3521dba913a/8c582227-4131-4bec-bb1e-7d60460c77ef/manifest.json', 2756, '6b4bd5a460e85e3e63e39475b36f59a5281bcd7c8e7acffcfc83b307682d5245');
INSERT INTO public.objects VALUES ('video_240dadfe8bd4453c8fc339b021610500', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_240dadfe8bd4453c8fc339b021610500/a260ce83-ee80-4f68-8ece-175b04a89b2a/segment-000000.mp4', 1683, '2f7ab264be97c60a43c1a93f3088a71a87ac48859214768d5c994593ecf06af9');
INSERT INTO public.objects VALUES ('video_240dadfe8bd4453c8fc339b021610500', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_240dadfe8bd4453c8fc339b021610500/a260ce83-ee80-4f68-8ece-175b04a89b2a/carry-000000.safetensors', 15496, '5df772191c0c0ef2d1443716a6e0172ee1499455cc5055cdf1af1bcb9413d5d7');
INSERT INTO public.objects VALUES ('video_240dadfe8bd4453c8fc339b021610500', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_240dadfe8bd4453c8fc339b021610500/a260ce83-ee80-4f68-8ece-175b04a89b2a/thumbnail.webp', 62, 'b198ca70f62a5775009fc676030a8be1b0da1e86abec7301385de3bd50b919f4');
INSERT INTO public.objects VALUES ('video_240dadfe8bd4453c8fc339b021610500', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_240dadfe8bd4453c8fc339b021610500/1d4d52f2-cf54-426c-b86d-6a7b0ea676bb/video.mp4', 1814, 'eee79d884f80fbc70dadeac5132c3ce20c539f9390dbed6588966e3b29e75f9f');
INSERT INTO public.objects VALUES ('video_240dadfe8bd4453c8fc339b021610500', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_240dadfe8bd4453c8fc339b021610500/1d4d52f2-cf54-426c-b86d-6a7b0ea676bb/manifest.json', 2312, 'b24430ad03fc9c2246de4e1f7ffcae16459bcf59d40d27ad77392779286f08bb');
INSERT INTO public.objects VALUES ('video_81b4c597415349baba390310656ced63', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/f022958b-7524-4c9b-9730-1835fd086c7d/segment-000000.mp4', 1743, '8a3fc539db07cf6646f17c8d36f385c10c0f6d1f65e2e623ae13b6e2696b9cc8');
INSERT INTO public.objects VALUES ('video_81b4c597415349baba390310656ced63', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/f022958b-7524-4c9b-9730-1835fd086c7d/carry-000000.safetensors', 15496, '917d7403caf775ae92ca75f8573d5596d7d5ef1009cbde120d5d064052bcc4f9');
INSERT INTO public.objects VALUES ('video_81b4c597415349baba390310656ced63', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/f022958b-7524-4c9b-9730-1835fd086c7d/thumbnail.webp', 60, '7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO public.objects VALUES ('video_81b4c597415349baba390310656ced63', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/video.mp4', 1875, '629e3cec54f37610b97fc68e36d7380fce9a39774e5cc278126d2c8ccb796c6f');
INSERT INTO public.objects VALUES ('video_81b4c597415349baba390310656ced63', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/manifest.json', 2312, 'cd7e3fb0e6cb82ede6e3a7858e0591e7683674cb70b005d18ceee60c5051fbfa');
INSERT INTO public.objects VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_48b0822cad0443b18dd3ac47ef6cf795/ab291423-bfce-4062-9530-0ed02f3c8318/segment-000000.mp4', 1781, '9ede2e4908e10ee0b3280f81084b7c4b50d6d1c54c6cd5fad3040da4423931f4');
INSERT INTO public.objects VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_48b0822cad0443b18dd3ac47ef6cf795/ab291423-bfce-4062-9530-0ed02f3c8318/carry-000000.safetensors', 15496, 'dc614e98022745ba8d7781a0f29a5ddf41d27b3c664cb630d74bcd256dfd164b');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'input', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/video.mp4', 1875, '629e3cec54f37610b97fc68e36d7380fce9a39774e5cc278126d2c8ccb796c6f');
INSERT INTO public.objects VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_48b0822cad0443b18dd3ac47ef6cf795/ab291423-bfce-4062-9530-0ed02f3c8318/thumbnail.webp', 58, 'd5f5f63f4f2b8b3cc1ce49b3bc386e8dae8224c8f55d29b14d9f0e4c7b6322e3');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'input', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_81b4c597415349baba390310656ced63/bf99ab45-7e25-458e-a4eb-e8595b5a62fa/video.mp4', 1875, '629e3cec54f37610b97fc68e36d7380fce9a39774e5cc278126d2c8ccb796c6f');
INSERT INTO public.objects VALUES ('video_2a882580339c4134bd531416095ec325', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/956a0597-4056-4095-9c7b-ac98c2f7fb8c/carry-000000.safetensors', 15496, '0d254ff8a97fb2422e2c96f22487b5769ade714656fe1f74359acd9bbe395aeb');
INSERT INTO public.objects VALUES ('video_2a882580339c4134bd531416095ec325', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/956a0597-4056-4095-9c7b-ac98c2f7fb8c/thumbnail.webp', 62, 'b198ca70f62a5775009fc676030a8be1b0da1e86abec7301385de3bd50b919f4');
INSERT INTO public.objects VALUES ('video_2a882580339c4134bd531416095ec325', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/3d615d08-1c66-420a-8fa8-00f7f2123483/manifest.json', 2314, '400cca4dc10fb7cb998637550f28c2cfddb1d999ab9d16eacabb4a9b4f804abe');
INSERT INTO public.objects VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_48b0822cad0443b18dd3ac47ef6cf795/792dc102-add6-4308-aeeb-b10ebafa8fcf/video.mp4', 1912, '8311b6eaf852a9b04275349c3198158d754da02afcc0dce6288bf304d714a8f4');
INSERT INTO public.objects VALUES ('video_48b0822cad0443b18dd3ac47ef6cf795', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_48b0822cad0443b18dd3ac47ef6cf795/792dc102-add6-4308-aeeb-b10ebafa8fcf/manifest.json', 2310, 'a1210e3e4a7f9080802bf19795cdf2723dac6eb23f7ee7dd0821771951223726');
INSERT INTO public.objects VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2ba86743a9b64cd6bb5d894d6f9ede25/c565bb07-adfc-4655-a129-78b424003247/segment-000000.mp4', 1684, '3311d3a2ef9c8457f89abf4534b24e77ecb138d1bf98a3fa166cf7561bc3186f');
INSERT INTO public.objects VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2ba86743a9b64cd6bb5d894d6f9ede25/c565bb07-adfc-4655-a129-78b424003247/carry-000000.safetensors', 15496, 'dc0b6aacaac9f62e62afa00df74c7674489b251327cdfa5b526c3208f38c2394');
INSERT INTO public.objects VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2ba86743a9b64cd6bb5d894d6f9ede25/c565bb07-adfc-4655-a129-78b424003247/thumbnail.webp', 62, 'b73fcfa2ca55da66217a5247f15b5b2096a59f16a8e1347c5a0dfce8d4e2e75b');
INSERT INTO public.objects VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2ba86743a9b64cd6bb5d894d6f9ede25/c211ad9b-5fb1-4ddf-bd01-b78e59cd5bb4/video.mp4', 1816, '854302a40196f960ce9364f6efc0b24c2de02f1503232729e4649faa6dc3fcc8');
INSERT INTO public.objects VALUES ('video_2ba86743a9b64cd6bb5d894d6f9ede25', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2ba86743a9b64cd6bb5d894d6f9ede25/c211ad9b-5fb1-4ddf-bd01-b78e59cd5bb4/manifest.json', 2312, '06d20ae70e8f1fa1083e2a70efc06b404e6033ab2bb4f6b33a073d74abda37ff');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_741d3d78fc804fb1a07c32d9f82b5f1a/03947f54-21d0-48fb-867e-3a8f113114bf/segment-000000.mp4', 1773, '23a42eb80ec8de0760ccda64febaff02c65c2529aca077896bec2a1cdc3c50e9');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_741d3d78fc804fb1a07c32d9f82b5f1a/03947f54-21d0-48fb-867e-3a8f113114bf/carry-000000.safetensors', 15496, 'bc9951814eeb0224f38c57254e85aae6f57c27a0fe6f427b9ab83f175b290c05');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_741d3d78fc804fb1a07c32d9f82b5f1a/03947f54-21d0-48fb-867e-3a8f113114bf/thumbnail.webp', 60, '7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_741d3d78fc804fb1a07c32d9f82b5f1a/f8693a0e-cd96-438c-8fb8-42fa4520b424/video.mp4', 1905, '5f2024356fa7eb1b6134a95cb3754eadc4b2382cabc5539fa797db92d7c6ec94');
INSERT INTO public.objects VALUES ('video_741d3d78fc804fb1a07c32d9f82b5f1a', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_741d3d78fc804fb1a07c32d9f82b5f1a/f8693a0e-cd96-438c-8fb8-42fa4520b424/manifest.json', 3097, '821efdc6a0a48c748cc735da3ac1345eec9d38f644efc2c2a77c362a60a60ae6');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_60302a69cad84146ad81ad418ec6a061/2de46714-6eaa-4846-9f67-195036869fc7/segment-000000.mp4', 1737, '41f78be6665341ae5f9679150311f1c26d922278f207a0a86efc70aa59a975ef');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_60302a69cad84146ad81ad418ec6a061/2de46714-6eaa-4846-9f67-195036869fc7/carry-000000.safetensors', 15496, '4d2ec6e20981f06b578117613b062be944a03491e4da84225d2026122d8549c8');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_60302a69cad84146ad81ad418ec6a061/2de46714-6eaa-4846-9f67-195036869fc7/thumbnail.webp', 60, '7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_60302a69cad84146ad81ad418ec6a061/6b77224d-fffc-4505-a0da-07c99091845d/video.mp4', 1869, 'cfa83a94bf8a296095b9855f1e7c56e152417faf5a955f68954fd27484a18fd2');
INSERT INTO public.objects VALUES ('video_60302a69cad84146ad81ad418ec6a061', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_60302a69cad84146ad81ad418ec6a061/6b77224d-fffc-4505-a0da-07c99091845d/manifest.json', 3095, '5b41ed10b8d008b039e05c9f5a01a0820a01458e9fd964a96892a3fb8200f086');
INSERT INTO public.objects VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/aec4e56c-9b00-43c6-ab08-99467d526479/segment-000000.mp4', 1688, '152bf5075352184d304fdf79758e1c992b3027baad27ace7e1d39af6a014bbd5');
INSERT INTO public.objects VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/aec4e56c-9b00-43c6-ab08-99467d526479/carry-000000.safetensors', 15496, 'fc4eba29f117ebe47cf6b525255dc0e56e1a3382f3dc06dadc1283ffc0b9da27');
INSERT INTO public.objects VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/aec4e56c-9b00-43c6-ab08-99467d526479/thumbnail.webp', 62, 'b73fcfa2ca55da66217a5247f15b5b2096a59f16a8e1347c5a0dfce8d4e2e75b');
INSERT INTO public.objects VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/6c4c47b7-bfc3-45d1-9eb1-b739ae50d814/video.mp4', 1820, 'e610ffd414fcb20e6a7f67ae955f5243be15f44a2a893e46e5bd896452d2deb3');
INSERT INTO public.objects VALUES ('video_21c524a7d82341a8a0fbc26558424dff', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/6c4c47b7-bfc3-45d1-9eb1-b739ae50d814/manifest.json', 2377, '6a3f393d3857ebec75984d61fd0bc61bb5c910269abbd5d94ee88a7b911d02e6');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'input', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_21c524a7d82341a8a0fbc26558424dff/6c4c47b7-bfc3-45d1-9eb1-b739ae50d814/video.mp4', 1820, 'e610ffd414fcb20e6a7f67ae955f5243be15f44a2a893e46e5bd896452d2deb3');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/8552ac8f-281e-4b1c-b5d2-690a582fa5a9/video.mp4', 1789, 'd792cd646533a16b15e5045143fbf156652b5cf9fd93436e657f877647b55014');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/8552ac8f-281e-4b1c-b5d2-690a582fa5a9/manifest.json', 3097, '6c7d2310d0ce7447efc252cf597cea60e1a098d2ded6bf7fabc7a6fd92db8dc4');
INSERT INTO public.objects VALUES ('video_2a882580339c4134bd531416095ec325', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/956a0597-4056-4095-9c7b-ac98c2f7fb8c/segment-000000.mp4', 1666, '7337de57d8b86265bf1601f046e24e3b706f2a904e26d5f6e160461a05f759af');
INSERT INTO public.objects VALUES ('video_2a882580339c4134bd531416095ec325', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_2a882580339c4134bd531416095ec325/3d615d08-1c66-420a-8fa8-00f7f2123483/video.mp4', 1798, '2dcb6fd768f56581e86322559ccfb7d376f951ff90fbf4140817018f8f73c1a7');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/6e035f5f-af24-4344-a49e-83f89b70f66c/segment-000000.mp4', 1657, '626c8b938bda0eac678f21c1ab0a96da9dd8d6579e9dd3b1544d3f723cadb21e');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/6e035f5f-af24-4344-a49e-83f89b70f66c/carry-000000.safetensors', 15496, '895ef10a00fefdb4855294e79e0301f9c7c2c1233473ae489440586727af4c00');
INSERT INTO public.objects VALUES ('video_ee0964951dd9492da401fa09a593602c', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_ee0964951dd9492da401fa09a593602c/6e035f5f-af24-4344-a49e-83f89b70f66c/thumbnail.webp', 64, '873651e3208ef8d8ea7e39207e44a8dfb33949c855f25f60aadda33c5556b860');
INSERT INTO public.objects VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_1797b4fcee134d4f990bb13c0dce5633/237a7e32-f59f-4ebc-9bee-7924ef5f07c7/segment-000000.mp4', 1760, 'dabf3f5a9e32ff1bbc9a3c5bb7aa42c927863ca90bb61d2206acddffbf1911f2');
INSERT INTO public.objects VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_1797b4fcee134d4f990bb13c0dce5633/237a7e32-f59f-4ebc-9bee-7924ef5f07c7/carry-000000.safetensors', 15496, '00c9ef50d1ea1c7292d93715293d54d06e348dc907c1637e42530737191e8b4d');
INSERT INTO public.objects VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_1797b4fcee134d4f990bb13c0dce5633/237a7e32-f59f-4ebc-9bee-7924ef5f07c7/thumbnail.webp', 60, '7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO public.objects VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_d517aa45cadc492e9ed73ad34cacd4a1/f0a9bf96-01f2-4b10-89aa-e1b6a33959a0/segment-000000.mp4', 1680, '4bc74f3f00b52a00ad95dc132242906e86700d72374a6b11183236dcf0ed70ac');
INSERT INTO public.objects VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_d517aa45cadc492e9ed73ad34cacd4a1/f0a9bf96-01f2-4b10-89aa-e1b6a33959a0/carry-000000.safetensors', 15496, 'f1d5ead1e8768a601f7aae24e6627eb9837de905dbd2ec83ce23b96b54a44500');
INSERT INTO public.objects VALUES ('video_d517aa45cadc492e9ed73ad34cacd4a1', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_d517aa45cadc492e9ed73ad34cacd4a1/f0a9bf96-01f2-4b10-89aa-e1b6a33959a0/thumbnail.webp', 62, 'b73fcfa2ca55da66217a5247f15b5b2096a59f16a8e1347c5a0dfce8d4e2e75b');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/segment-000000.mp4', 2223, 'f0b7d51b62f52ccc133df4e02c70d9510aa93e0b1e4c70ef00b7a42353404c46');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/carry-000000.safetensors', 15496, '42e5ad7a3c7d842dd0dc714aa1cbce8f8a55c9576004912a09f9ecd38fb238a7');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/thumbnail.webp', 82, '507fd63d7a6ad2dcdc915c46debf659429d1b210a2b195c6690d418be16d87fe');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'checkpoint', 1, 0, '1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549', 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000001-000000.safetensors', 1408, '4b0a6b3b0854a9684d2b39c6b794d2f552d29a6a93414673f42e9380e738f77c');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'checkpoint', 1, 1, '1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549', 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000001-000001.safetensors', 1408, 'ade2ea53d4209a3471d9773cc1594fcae1c8880a14455e69709087fb4fdab036');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'checkpoint', 1, 2, '1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549', 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000001-000002.safetensors', 1408, '128e78d6ee307db23043ab31390972bbeede77cc447f2ace7d7639fdb4872d9b');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'checkpoint', 1, 3, '1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549', 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000001-000003.safetensors', 1408, 'e42f5a1e8bde70cf6c21c792438121af492f05f17c567c244347486e1427a1bd');
INSERT INTO public.objects VALUES ('video_f724be21a07548d697881eb387d161a3', 'checkpoint', 1, 4, '1d021e695efb43ff59b2253a7522c4f318f40d4d9d076a3225d9800b79391549', 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_f724be21a07548d697881eb387d161a3/ac583105-46be-433f-b609-0843f4fad75b/checkpoint-000001-000004.safetensors', 1408, '85427ba1bfae23ae8f02e36f42cb9b38f7617282dfffd955ae790fe6ecbe035c');
INSERT INTO public.objects VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_1797b4fcee134d4f990bb13c0dce5633/caf7775b-d5ec-401b-8ea6-97231c6a14ee/video.mp4', 1892, 'e819813a7043f46c9f66483f5301db7acb72225fc39927359c4cb5d9884eb455');
INSERT INTO public.objects VALUES ('video_1797b4fcee134d4f990bb13c0dce5633', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_1797b4fcee134d4f990bb13c0dce5633/caf7775b-d5ec-401b-8ea6-97231c6a14ee/manifest.json', 2312, 'd4993b952d92ad73cd9f147903f71314884936345891089c20535f2504c7a67b');
INSERT INTO public.objects VALUES ('video_e847c70740af4de7940e981e7923b7c6', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_e847c70740af4de7940e981e7923b7c6/70a8d11f-927a-4f93-bff8-cc646d4f0100/segment-000000.mp4', 3297, '764f4e7c022b48ae9b94c7c7a865adb1b030108736eb9a96d36a4f99221e7a31');
INSERT INTO public.objects VALUES ('video_e847c70740af4de7940e981e7923b7c6', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_e847c70740af4de7940e981e7923b7c6/70a8d11f-927a-4f93-bff8-cc646d4f0100/thumbnail.webp', 60, 'c5c77e4b49dfaa9bc6d7bbe0a692b4b9dcd9a889962adfb69ef6f75191a87d8d');
INSERT INTO public.objects VALUES ('video_e847c70740af4de7940e981e7923b7c6', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_e847c70740af4de7940e981e7923b7c6/70a8d11f-927a-4f93-bff8-cc646d4f0100/video.mp4', 3360, '0df28650359a0ed1ebba1bb31878c6e73fb90ab67ad6b4cb0c91a90f25814047');
INSERT INTO public.objects VALUES ('video_e847c70740af4de7940e981e7923b7c6', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_e847c70740af4de7940e981e7923b7c6/70a8d11f-927a-4f93-bff8-cc646d4f0100/manifest.json', 3916, 'a511454985910670af592eb13e77fba9cd47e214a2058a58870f3d8440e8b6aa');
INSERT INTO public.objects VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 'segment', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_75b88298d67b41d98fdc6609e01c24fc/6045bc7d-0bb1-4a6f-baf1-42a317647bd0/segment-000000.mp4', 1742, '74b8fd7b4daf4ce1458c6ac96a3eaf1fff97ac233e8ac79d5d1edb5be01e8fab');
INSERT INTO public.objects VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 'carry', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_75b88298d67b41d98fdc6609e01c24fc/6045bc7d-0bb1-4a6f-baf1-42a317647bd0/carry-000000.safetensors', 15496, '255ed34897a373c407e0a4ef13bcf499d40dfb7b032c13f37461ad74f0a3e594');
INSERT INTO public.objects VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 'thumbnail', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_75b88298d67b41d98fdc6609e01c24fc/6045bc7d-0bb1-4a6f-baf1-42a317647bd0/thumbnail.webp', 60, '7ed49045e468be450b81083ab19c25512972dfbc8fa0efd4fa8bf0b513c402e4');
INSERT INTO public.objects VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 'video', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_75b88298d67b41d98fdc6609e01c24fc/596c054d-576f-4138-b954-d17d21d184f9/video.mp4', 1872, '92ec5b3f80e3275085c74d9ac2fbac7904e220307678946263c09c544bf5a8cd');
INSERT INTO public.objects VALUES ('video_75b88298d67b41d98fdc6609e01c24fc', 'manifest', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/video_75b88298d67b41d98fdc6609e01c24fc/596c054d-576f-4138-b954-d17d21d184f9/manifest.json', 2308, 'b01fd29fe3131a876b78a619074400c5e7f3cc9630f30ee4e929c9b1dd712cbe');
INSERT INTO public.objects VALUES ('video_3740f14ade0745cc9f4ff4e6ad630349', 'input', 0, 0, NULL, 'dc52bddb60eb4e08bde673d455d0f82c/v1/inputs/2f0d1186cf414a4990b3c34f46ba3e94/input', 421, '844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d');
INSERT INTO public.owners VALUES ('admin', 1, NULL, NULL, NULL, NULL, 1.0469878149999658);
INSERT INTO public.owners VALUES ('studio', 1, NULL, 50, NULL, NULL, 2.4177165539999805);
INSERT INTO public.schedule_inputs VALUES ('schedule_2567276f64514e4196ae59bd83a57b96', 'dc52bddb60eb4e08bde673d455d0f82c/v1/inputs/2f0d1186cf414a4990b3c34f46ba3e94/input');
INSERT INTO public.schedules VALUES (1, 'schedule_2567276f64514e4196ae59bd83a57b96', 'nightly', '0 18 * * 1-5', 'UTC', 'skip', 'skip', 1484244000, '{"format_version": 1, "batch": {"name": null, "jobs": [{"prompt": "a blue ball", "seed": 2, "size": "32x32", "num_frames": 9, "num_inference_steps": 2, "input_reference": "file_4e91e69b868f461b9462bbe479305f41"}], "defaults": {}, "sweep": {}, "origin": {"lines": [], "columns": {}, "warnings": []}, "webhook_url": null, "dry_run": false, "takes": null, "storyboard": null, "film": null}, "default_model": "demo", "inputs": {"file_4e91e69b868f461b9462bbe479305f41": {"item": {"key": "dc52bddb60eb4e08bde673d455d0f82c/v1/inputs/2f0d1186cf414a4990b3c34f46ba3e94/input", "size": 421, "sha256": "844c65b409704bd33c92b9a6719fd00d9b77deec652b2df3ba0c76ac5ee5121d"}, "media": {"type": "image", "width": 64, "height": 64, "seconds": 0.0, "fps": 0.0, "start": 0.0, "last": 0.0, "sound": false}}}, "soundtrack_name": null}', 1, 1484213742.223004, 'admin');
INSERT INTO public.shots VALUES ('batch_5a369e1354014af39dcb806dc9e67183', 1, 'video_21c524a7d82341a8a0fbc26558424dff', 2, '9b6a5c051df09d8512ba05dc4d22b745', 2, NULL, '{"num_inference_steps": 4}');
INSERT INTO public.shots VALUES ('batch_5a369e1354014af39dcb806dc9e67183', 2, 'video_ee0964951dd9492da401fa09a593602c', 3, '571543b0e3180938f78b106b2924f393', 2, 2, '{"num_inference_steps": 4}');
INSERT INTO public.shots VALUES ('batch_5a369e1354014af39dcb806dc9e67183', 3, 'video_2a882580339c4134bd531416095ec325', 6, '817b4e2117d909fe91617ee556943160', 2, NULL, '{}');
INSERT INTO public.shots VALUES ('batch_7f63bcfa4d0f42249fe2eaf77797d8d4', 1, 'video_3ff2a299c2ca4cf5b77f221b47c1856f', 1, '020637236fda6419852856e808688e7c', 1, NULL, '{"num_inference_steps": 200}');
INSERT INTO public.shots VALUES ('batch_e6f0a473d6604c41877f6f8dae09463b', 1, 'video_5c7bd7284089427f97471d9d561f13bc', 1, 'a5c7ee27334c28b641222fbf86b4207c', 1, NULL, '{}');
INSERT INTO public.shots VALUES ('batch_e6f0a473d6604c41877f6f8dae09463b', 2, 'video_b2a68cc8d30c4525be6aedac11304c19', 2, 'bbf8880d6bb0f2198f686622a3a7e682', 1, NULL, '{}');
INSERT INTO public.slots VALUES (2, 'control-b4bf18-5680@old-host', 'assemble', NULL, NULL, NULL, 0, 0, NULL);
INSERT INTO public.slots VALUES (4, 'control-b4bf18-5680@old-host', 'edit', NULL, NULL, '', 1, 0, NULL);
INSERT INTO public.slots VALUES (1, 'gpu-28702f-5679@old-host', 'render', 'ac583105-46be-433f-b609-0843f4fad75b', NULL, 'demo', 14, 0, NULL);
INSERT INTO public.slots VALUES (3, 'control-b4bf18-5680@old-host', 'assemble', '680acb32-665c-43f3-a850-3b49dd21df0a', 1484213740.947018, '', 12, 0, NULL);
INSERT INTO public.speeds VALUES ('demo', 3.4682290544632997e-06);
INSERT INTO public.stamps VALUES (1, 'This store belongs to a Longtake installation.
');
INSERT INTO public.stamps VALUES (2, 'Longtake stamp 82af4046e48645d4a1df21641f56aa83, issued at 2026-12-31 09:35:06 UTC.
');
INSERT INTO public.stamps VALUES (3, 'Longtake stamp 9a0d15214868465fa1dfcb214170dc88, issued at 2026-12-31 09:35:14 UTC.
');
INSERT INTO public.stamps VALUES (4, 'Longtake stamp 28b7fe555c0948cabc9f398e7a2988b5, issued at 2026-12-31 09:35:16 UTC.
');
INSERT INTO public.stamps VALUES (5, 'Longtake stamp 6953e6926fbd47fa962bbf22be674613, issued at 2026-12-31 09:35:18 UTC.
');
INSERT INTO public.stamps VALUES (6, 'Longtake stamp fdcf9415d1424aaaab9ff332f80e195e, issued at 2026-12-31 09:35:20 UTC.
');
INSERT INTO public.stamps VALUES (7, 'Longtake stamp 8ca0d24c264b4c8e84c04de44ba14566, issued at 2026-12-31 09:35:21 UTC.
');
INSERT INTO public.stamps VALUES (8, 'Longtake stamp 89c3b817e4f2468ca94f60642ab41a8a, issued at 2026-12-31 09:35:23 UTC.
');
INSERT INTO public.stamps VALUES (9, 'Longtake stamp 1a9437a48626465cb86370000f318acc, issued at 2026-12-31 09:35:24 UTC.
');
INSERT INTO public.stamps VALUES (10, 'Longtake stamp 90368d8306b542b78138216c8f2dbd27, issued at 2026-12-31 09:35:25 UTC.
');
INSERT INTO public.stamps VALUES (11, 'Longtake stamp 9c3900f6f7594ba2b48928ee6f85989e, issued at 2026-12-31 09:35:27 UTC.
');
INSERT INTO public.stamps VALUES (12, 'Longtake stamp ffa4b9e322b4471c9e157c9d4d3c0aa0, issued at 2026-12-31 09:35:28 UTC.
');
INSERT INTO public.stamps VALUES (13, 'Longtake stamp 35d6fa62fd4341fbb8ccea21eddfb9a6, issued at 2026-12-31 09:35:30 UTC.
');
INSERT INTO public.stamps VALUES (14, 'Longtake stamp fa021d1b41e34e75adedbd4ab6a9c008, issued at 2026-12-31 09:35:31 UTC.
');
INSERT INTO public.stamps VALUES (15, 'Longtake stamp 13f0f65319114f1089e1401c8dcea967, issued at 2026-12-31 09:35:32 UTC.
');
INSERT INTO public.stamps VALUES (16, 'Longtake stamp 67715ed849ca411090723c14f1da4b1b, issued at 2026-12-31 09:35:33 UTC.
');
INSERT INTO public.stamps VALUES (17, 'Longtake stamp 816d6f3dc28e4bd9944cb1442b274033, issued at 2026-12-31 09:35:34 UTC.
');
INSERT INTO public.stamps VALUES (18, 'Longtake stamp bd4cdcc07dcb4624a06727d6c7729580, issued at 2026-12-31 09:35:34 UTC.
');
INSERT INTO public.stamps VALUES (19, 'Longtake stamp 055ca238aaa240da89aa15a396a218db, issued at 2026-12-31 09:35:35 UTC.
');
INSERT INTO public.stamps VALUES (20, 'Longtake stamp f1d55064fee342ae9e0e14162ce46612, issued at 2026-12-31 09:35:35 UTC.
');
INSERT INTO public.stamps VALUES (21, 'Longtake stamp 9bc3fc7f2d4f4e38af01fcd73fbeda98, issued at 2026-12-31 09:35:35 UTC.
');
INSERT INTO public.stamps VALUES (22, 'Longtake stamp d31eaf029f8640a284847b5e7b5112a5, issued at 2026-12-31 09:35:36 UTC.
');
INSERT INTO public.stamps VALUES (23, 'Longtake stamp ff9dd145dd0c4ee2b5893b9c506a2afc, issued at 2026-12-31 09:35:36 UTC.
');
INSERT INTO public.stamps VALUES (24, 'Longtake stamp 4409d63c6b914debbf583c53e2056901, issued at 2026-12-31 09:35:36 UTC.
');
INSERT INTO public.stamps VALUES (25, 'Longtake stamp 500d4b85e47f4095a1687fe9a5aa2950, issued at 2026-12-31 09:35:36 UTC.
');
INSERT INTO public.stamps VALUES (26, 'Longtake stamp f2284db9a5084088ad824b49e242f7fb, issued at 2026-12-31 09:35:37 UTC.
');
INSERT INTO public.stamps VALUES (27, 'Longtake stamp 6e773797c9ec4c939e60c0cbc32bfaa2, issued at 2026-12-31 09:35:37 UTC.
');
INSERT INTO public.stamps VALUES (28, 'Longtake stamp f5f0a044a4d74f3baca8d8037899ba7a, issued at 2026-12-31 09:35:37 UTC.
');
INSERT INTO public.stamps VALUES (29, 'Longtake stamp 544dab8cc66b4f30b5499813037f8243, issued at 2026-12-31 09:35:38 UTC.
');
INSERT INTO public.stamps VALUES (30, 'Longtake stamp 2f51985de6d74eb09fb15b9eb680c414, issued at 2026-12-31 09:35:38 UTC.
');
INSERT INTO public.stamps VALUES (31, 'Longtake stamp 98878b19923143919989b63c87374cff, issued at 2026-12-31 09:35:38 UTC.
');
INSERT INTO public.stamps VALUES (32, 'Longtake stamp f29e413b419041aa9ee77dec2d9c55c7, issued at 2026-12-31 09:35:39 UTC.
');
INSERT INTO public.stamps VALUES (33, 'Longtake stamp 9b573973d09141659add1d14ee250d87, issued at 2026-12-31 09:35:39 UTC.
');
INSERT INTO public.stamps VALUES (34, 'Longtake stamp 6f4db712709e40a191e79a9bdd823839, issued at 2026-12-31 09:35:39 UTC.
');
INSERT INTO public.stamps VALUES (35, 'Longtake stamp 16712db2fb6148f19a368128ed4e5b02, issued at 2026-12-31 09:35:39 UTC.
');
INSERT INTO public.stamps VALUES (36, 'Longtake stamp 2359be38a3254292a3483a3f9e4356d4, issued at 2026-12-31 09:35:39 UTC.
');
INSERT INTO public.stamps VALUES (37, 'Longtake stamp 8118101d080c4e3cab88ba64fb5834e7, issued at 2026-12-31 09:35:40 UTC.
');
INSERT INTO public.stamps VALUES (38, 'Longtake stamp e05a9ae39eb14612814d9de173222b3c, issued at 2026-12-31 09:35:40 UTC.
');
INSERT INTO public.tallies VALUES (1, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (2, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (3, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (4, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (5, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (6, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (7, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (8, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (9, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (10, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (11, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (12, 'job_ended', 'film', 'completed', 1);
INSERT INTO public.tallies VALUES (13, 'job_ended', 'demo', 'completed', 1);
INSERT INTO public.tallies VALUES (14, 'job_ended', 'demo', 'cancelled', 1);
INSERT INTO public.usage VALUES (4, 'admin', '2026-12-31', 'demo', '', 1.0469878149999658, 1, 1.8125, true);
INSERT INTO public.usage VALUES (10, 'studio', '2026-12-31', 'demo', '', 2.4177165539999805, 10, 5.625, true);
INSERT INTO public.usage VALUES (26, 'admin', '2026-12-31', 'demo', '', 0.09675056200001109, 0, 0.5625, false);
INSERT INTO public.usage VALUES (27, 'admin', '2026-12-31', 'demo', '', 0, 1, 0, false);
INSERT INTO public.usage VALUES (28, 'admin', '2026-12-31', 'demo', '', 0.1075902899999619, 0, 0.5625, false);
INSERT INTO public.usage VALUES (29, 'admin', '2026-12-31', 'demo', '', 0.3767266340000788, 0, 1.0625, false);
INSERT INTO public.usage VALUES (30, 'admin', '2026-12-31', 'demo', '', 0, 1, 0, false);
INSERT INTO public.workers VALUES ('control-b4bf18-5680@old-host', 'control', '{}', 1484213740.113991, '{"busy_seconds": 0, "busy_share": 0.0, "steps": {}}', NULL, 82094235648, '{"version": "0.1.0", "card": null, "memory_bytes": null, "placement": null}', false);
INSERT INTO public.workers VALUES ('gpu-28702f-5679@old-host', 'gpu', '{"demo": null}', 1484213741.510726, '{"busy_seconds": 3.5559245950000786, "busy_share": 0.13262357358911467, "steps": {"demo": [44, 1.3099424769994812]}}', NULL, 82093727744, '{"version": "0.1.0", "card": null, "memory_bytes": null, "placement": "resident"}', false);
SELECT pg_catalog.setval('public.api_keys_number_seq', 2, true);
SELECT pg_catalog.setval('public.batches_number_seq', 3, true);
SELECT pg_catalog.setval('public.discarded_number_seq', 56, true);
SELECT pg_catalog.setval('public.displaced_number_seq', 4, true);
SELECT pg_catalog.setval('public.files_number_seq', 1, true);
SELECT pg_catalog.setval('public.jobs_number_seq', 22, true);
SELECT pg_catalog.setval('public.schedules_number_seq', 1, true);
SELECT pg_catalog.setval('public.slots_number_seq', 4, true);
SELECT pg_catalog.setval('public.stamps_number_seq', 38, true);
SELECT pg_catalog.setval('public.tallies_number_seq', 14, true);
SELECT pg_catalog.setval('public.usage_number_seq', 30, true);
SELECT pg_catalog.setval('public.webhooks_number_seq', 1, false);
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT pk_api_keys PRIMARY KEY (number);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT pk_attempts PRIMARY KEY (token);
ALTER TABLE ONLY public.batches
    ADD CONSTRAINT pk_batches PRIMARY KEY (number);
ALTER TABLE ONLY public.discarded
    ADD CONSTRAINT pk_discarded PRIMARY KEY (number);
ALTER TABLE ONLY public.displaced
    ADD CONSTRAINT pk_displaced PRIMARY KEY (number);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT pk_events PRIMARY KEY (job_id, seq);
ALTER TABLE ONLY public.feed
    ADD CONSTRAINT pk_feed PRIMARY KEY (last);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT pk_files PRIMARY KEY (number);
ALTER TABLE ONLY public.findable
    ADD CONSTRAINT pk_findable PRIMARY KEY (number);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT pk_installation PRIMARY KEY (id);
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT pk_jobs PRIMARY KEY (number);
ALTER TABLE ONLY public.needs
    ADD CONSTRAINT pk_needs PRIMARY KEY (job_id, part);
ALTER TABLE ONLY public.objects
    ADD CONSTRAINT pk_objects PRIMARY KEY (job_id, kind, segment, part);
ALTER TABLE ONLY public.owners
    ADD CONSTRAINT pk_owners PRIMARY KEY (name);
ALTER TABLE ONLY public.schedule_inputs
    ADD CONSTRAINT pk_schedule_inputs PRIMARY KEY (schedule_id, key);
ALTER TABLE ONLY public.schedule_runs
    ADD CONSTRAINT pk_schedule_runs PRIMARY KEY (schedule_id, due_at);
ALTER TABLE ONLY public.schedules
    ADD CONSTRAINT pk_schedules PRIMARY KEY (number);
ALTER TABLE ONLY public.shots
    ADD CONSTRAINT pk_shots PRIMARY KEY (batch_id, "position");
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT pk_slots PRIMARY KEY (number);
ALTER TABLE ONLY public.speeds
    ADD CONSTRAINT pk_speeds PRIMARY KEY (model);
ALTER TABLE ONLY public.stamps
    ADD CONSTRAINT pk_stamps PRIMARY KEY (number);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT pk_tallies PRIMARY KEY (number);
ALTER TABLE ONLY public.usage
    ADD CONSTRAINT pk_usage PRIMARY KEY (number);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT pk_webhooks PRIMARY KEY (number);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT uq_api_keys_digest UNIQUE (digest);
ALTER TABLE ONLY public.api_keys
    ADD CONSTRAINT uq_api_keys_id UNIQUE (id);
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
    ADD CONSTRAINT uq_schedules_owner UNIQUE (owner, name);
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT uq_slots_token UNIQUE (token);
ALTER TABLE ONLY public.stamps
    ADD CONSTRAINT uq_stamps_text UNIQUE (text);
ALTER TABLE ONLY public.webhooks
    ADD CONSTRAINT uq_webhooks_id UNIQUE (id);
CREATE INDEX ix_batches_closed_at ON public.batches USING btree (closed_at);
CREATE INDEX ix_batches_owner ON public.batches USING btree (owner, number);
CREATE INDEX ix_batches_schedule_id ON public.batches USING btree (schedule_id);
CREATE INDEX ix_displaced_job_id ON public.displaced USING btree (job_id);
CREATE INDEX ix_events_number ON public.events USING btree (number);
CREATE INDEX ix_files_owner ON public.files USING btree (owner, number);
CREATE INDEX ix_findable_owner ON public.findable USING btree (owner, number);
CREATE INDEX ix_jobs_batch_id ON public.jobs USING btree (batch_id);
CREATE INDEX ix_jobs_branches ON public.jobs USING btree (branched_from) WHERE (branched_from IS NOT NULL);
CREATE INDEX ix_jobs_claimed ON public.jobs USING btree (claimed_at) WHERE (claimed_at IS NOT NULL);
CREATE INDEX ix_jobs_ended ON public.jobs USING btree (completed_at) WHERE (completed_at IS NOT NULL);
CREATE INDEX ix_jobs_films ON public.jobs USING btree (batch_id, number) WHERE (kind = 'film'::text);
CREATE INDEX ix_jobs_names ON public.jobs USING btree (name) WHERE (name IS NOT NULL);
CREATE INDEX ix_jobs_owner ON public.jobs USING btree (owner, number);
CREATE INDEX ix_jobs_owner_status ON public.jobs USING btree (owner, status, number);
CREATE INDEX ix_jobs_ready ON public.jobs USING btree (stage, stage_model, owner, rank, number) WHERE ((completed_at IS NULL) AND (token IS NULL) AND (NOT paused));
CREATE INDEX ix_jobs_status ON public.jobs USING btree (status, number);
CREATE INDEX ix_jobs_unclaimed ON public.jobs USING btree (dispatched_at) WHERE ((token IS NOT NULL) AND (claimed_at IS NULL));
CREATE INDEX ix_jobs_unfinished ON public.jobs USING btree (stage, stage_model, owner, rank, number) WHERE (completed_at IS NULL);
CREATE INDEX ix_jobs_unfinished_in_batch ON public.jobs USING btree (batch_id) WHERE (completed_at IS NULL);
CREATE INDEX ix_jobs_urgent ON public.jobs USING btree (stage_model) WHERE ((completed_at IS NULL) AND (token IS NULL) AND (NOT paused) AND (priority = 'high'::text));
CREATE INDEX ix_jobs_users ON public.jobs USING btree ("user", number) WHERE ("user" IS NOT NULL);
CREATE INDEX ix_needs_of_job ON public.needs USING btree (needed_id) WHERE (NOT met);
CREATE INDEX ix_needs_of_shot ON public.needs USING btree (batch_id, shot) WHERE (NOT met);
CREATE INDEX ix_objects_key ON public.objects USING btree (key);
CREATE INDEX ix_schedule_inputs_key ON public.schedule_inputs USING btree (key);
CREATE INDEX ix_schedules_next_run_at ON public.schedules USING btree (next_run_at);
CREATE INDEX ix_shots_job_id ON public.shots USING btree (job_id);
CREATE INDEX ix_shots_key ON public.shots USING btree (batch_id, key);
CREATE INDEX ix_slots_worker ON public.slots USING btree (worker);
CREATE INDEX ix_usage_owner ON public.usage USING btree (owner, day);
CREATE INDEX ix_usage_unfolded ON public.usage USING btree (owner) WHERE (NOT folded);
CREATE INDEX ix_webhooks_next_try_at ON public.webhooks USING btree (next_try_at);
CREATE INDEX ix_webhooks_owner ON public.webhooks USING btree (owner, number);
CREATE INDEX ix_webhooks_subject_id ON public.webhooks USING btree (subject_id);
CREATE UNIQUE INDEX uq_events_one_ending ON public.events USING btree (job_id) WHERE (type = ANY (ARRAY['video.completed'::text, 'video.failed'::text, 'video.cancelled'::text]));
ALTER TABLE ONLY public.displaced
    ADD CONSTRAINT fk_displaced_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.events
    ADD CONSTRAINT fk_events_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.findable
    ADD CONSTRAINT fk_findable_number FOREIGN KEY (number) REFERENCES public.jobs(number) ON DELETE CASCADE;
ALTER TABLE ONLY public.jobs
    ADD CONSTRAINT fk_jobs_batch_id FOREIGN KEY (batch_id) REFERENCES public.batches(id);
ALTER TABLE ONLY public.needs
    ADD CONSTRAINT fk_needs_job_id FOREIGN KEY (job_id) REFERENCES public.jobs(id) ON DELETE CASCADE;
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
ALTER TABLE ONLY public.slots
    ADD CONSTRAINT fk_slots_worker FOREIGN KEY (worker) REFERENCES public.workers(name) ON DELETE CASCADE;
