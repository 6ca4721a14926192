import { sakilaFromTheCommandLine } from './sakila'

sakilaFromTheCommandLine('mysql8', 'opensearch')
sakilaFromTheCommandLine('mariadb', 'es9')
sakilaFromTheCommandLine('mysql8', 'es8')
