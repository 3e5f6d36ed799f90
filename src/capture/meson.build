folder_headers = files('capsym-capture.h', 'capsym-map.h', 'capsym-writer.h')
lib_sources += files(
  'capsym-address-cache.c',
  'capsym-capture-origin.c',
  'capsym-capture-save.c',
  'capsym-capture.c',
  'capsym-counters.c',
  'capsym-embedded.c',
  'capsym-frame-copier.c',
  'capsym-frame-reader.c',
  'capsym-frame.c',
  'capsym-note.c',
  'capsym-origin.c',
  'capsym-output.c',
  'capsym-replace.c',
  'capsym-writer-frames.c',
  'capsym-writer.c',
)
