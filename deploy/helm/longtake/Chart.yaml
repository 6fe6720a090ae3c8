apiVersion: v2
name: longtake
description: A job system for long AI video, whose GPU workers exist only while there is work.
version: 0.1.0
