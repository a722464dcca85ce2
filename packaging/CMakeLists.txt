file(REAL_PATH ${CXX_RUNTIME} cxx_runtime_file)
install(FILES ${cxx_runtime_file} DESTINATION lib/spillway RENAME libstdc++.so.6 COMPONENT program)
install(FILES libstdc++.copyright DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program)

configure_file(spillway.1.in spillway.1 @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/spillway.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ../README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ../config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES prometheus/alerts.yaml grafana/dashboard.json DESTINATION ${CMAKE_INSTALL_DATADIR}/spillway)

# systemd looks in lib/ whatever the platform's library folder is called.
set(unit_directory lib/systemd/system)
install(FILES ../systemd/spillway.socket DESTINATION ${unit_directory})
install(FILES ../systemd/spillway.sysusers DESTINATION lib/sysusers.d RENAME spillway.conf)

configure_file(install_service.cmake.in install_service.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install_service.cmake)
